// What users' own TypeScript files import from "tufa". The library exports all of it too.
export { defineProvider, type HandlerContext, type ProviderDefinition } from "../../providers/typescript/define.ts";
export {
  type Component,
  type Condition,
  defineModule,
  type ModuleDefinition,
  type ProviderHandle,
  type Resource,
  type ResourceArgs,
  type ResourceOptions,
  type RunContext,
} from "../../sources/typescript/define.ts";
export { all, interpolate, jsonencode, sensitive } from "../../sources/typescript/output.ts";
export type { Input, Output } from "../../sources/typescript/output-types.ts";
export { read } from "../../sources/typescript/read.ts";
