// What users' own TypeScript files import from "tufa". The library exports all of it too.
export { defineProvider, type HandlerContext, type ProviderDefinition } from "../../providers/typescript/define.ts";
export {
  defineModule,
  type ModuleDefinition,
  type ProviderHandle,
  type ResourceOptions,
} from "../../sources/typescript/define.ts";
export { all, interpolate, jsonencode, sensitive } from "../../sources/typescript/output.ts";
export type { Input, Output } from "../../sources/typescript/output-types.ts";
