import { fail } from "../../diagnostics/diagnostic.ts";

/** Providers are not stored by themselves, so they need no ID of their own. */
export const PROVIDER_ID = "provider";

/** `urn:pulumi:STACK::PROJECT::PARENT_TYPE$TYPE::NAME` */
export interface Urn {
  readonly stack: string;
  readonly project: string;
  /** The types of its ancestors, outermost first, without the stack. */
  readonly parents: readonly string[];
  readonly type: string;
  readonly name: string;
}

export function formatUrn({ stack, project, parents, type, name }: Urn): string {
  return `urn:pulumi:${stack}::${project}::${[...parents, type].join("$")}::${name}`;
}

export function parseUrn(text: string): Urn {
  const [, stack = "", project = "", types = "", name = ""] =
    /^urn:pulumi:(.*?)::(.*?)::(.+?)::(.*)$/s.exec(text) ??
    fail("Invalid URN", `${JSON.stringify(text)} does not have the form urn:pulumi:STACK::PROJECT::TYPE::NAME.`);
  const parents = types.split("$");
  const type = parents.pop() ?? "";
  return { stack, project, parents, type, name };
}
