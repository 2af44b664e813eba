// What users' own TypeScript files import from "tufa". The library exports all of it too.
export { defineProvider, type HandlerContext, type ProviderDefinition } from "../providers/typescript/define.ts";
