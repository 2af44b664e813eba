import { fail } from "../diagnostics/diagnostic.ts";

export const STACK_TYPE = "pulumi:pulumi:Stack";
export const PROVIDER_TYPE_PREFIX = "pulumi:providers:";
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

/** The project and the stack, as they appear in URNs. */
export type StackName = Pick<Urn, "project" | "stack">;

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

/** The types that a child of this resource has before its own. */
export function lineageUnder(parent: Urn | undefined): readonly string[] {
  return !parent || parent.type === STACK_TYPE ? [] : [...parent.parents, parent.type];
}

/** Of a reference to a provider, `URN::ID`. */
export function providerUrn(reference: string): string {
  return reference.slice(0, reference.lastIndexOf("::"));
}

export function packageOf(token: string): string {
  return token.replace(/:.*/s, "");
}
