import { fail } from "../../diagnostics/diagnostic.ts";
import type { Action } from "../../engine/actions.ts";
import type { ProviderGoal } from "../../engine/source.ts";
import { sortStrings } from "../../values/order.ts";
import { type Bag, UNKNOWN } from "../properties/properties.ts";
import {
  formatUrn,
  lineageUnder,
  PROVIDER_TYPE_PREFIX,
  packageOf,
  parseUrn,
  providerUrn,
  STACK_TYPE,
  type StackName,
  type Urn,
} from "../urn.ts";
import { type Aliased, aliasesOf } from "./aliases.ts";
import type { Callback, Registration } from "./messages.ts";

/** A resource of any kind that the program has declared. */
export interface ResourceNode extends Aliased {
  readonly parent: ResourceNode | undefined;
  readonly children: ResourceNode[];
  /** The managed resources behind it, transitively, and once it has been answered, itself if it is one. */
  dependencies: readonly string[];
  readonly protect?: boolean;
  readonly retain?: boolean;
  readonly deletedWith?: string;
  /** References to the providers for it and its children, by package. */
  readonly providers: ReadonlyMap<string, string>;
  /** Its own and then its ancestors'. */
  readonly transforms: readonly Callback[];
  /** What serves it and its methods. */
  provider?: ProviderGoal;
  /** Only a custom resource has one. */
  id?: string;
  inputs: Bag;
  outputs: Bag;
  /** What the engine does to it. Absent unless it is managed. */
  action?: Action;
  /** It is replaced in this run. Until it has been answered, that a resource which it is tied to is. */
  isReplaced: boolean;
  /** Its object was in the state before this run. */
  isLongStanding?: boolean;
}

/** The resources of one run of a program, by URN. */
export class ResourceTree {
  private readonly resources = new Map<string, ResourceNode>();
  private readonly aliased = new Map<string, ResourceNode>();

  constructor(private readonly stack: StackName) {}

  all(): Iterable<ResourceNode> {
    return this.resources.values();
  }

  find(urn: string | undefined): ResourceNode | undefined {
    return urn ? this.resources.get(urn) : undefined;
  }

  /** By its URN or one that it may have had. */
  findByAnyUrn(urn: string): ResourceNode | undefined {
    return this.find(urn) ?? this.aliased.get(urn);
  }

  get(urn: string): ResourceNode {
    return this.find(urn) ?? fail("Unknown resource", `The program refers to ${urn}, and has not declared it.`);
  }

  /** Whether it, or something in it, does not exist yet. */
  isUnmade(urn: string): boolean {
    const resource = this.find(urn);
    return resource !== undefined && [resource, ...descendantsOf(resource)].some(({ id }) => id === UNKNOWN);
  }

  parentOf({ parent }: Registration): ResourceNode | undefined {
    return parent ? this.get(parent) : undefined;
  }

  /** With the options that it leaves to its parent filled in, as transforms and components get to see them. */
  inherit(request: Registration): Registration {
    const parent = this.parentOf(request);
    const providers = providersOf(request, parent);
    const isServed = request.custom || request.remote;
    return {
      ...request,
      protect: request.protect ?? parent?.protect,
      retainOnDelete: request.retainOnDelete ?? parent?.retain,
      deletedWith: request.deletedWith || parent?.deletedWith,
      provider: request.provider || (isServed ? providers.get(packageOf(request.type ?? "")) : undefined),
      providers: Array.from(providers, ([key, value]) => ({ key, value })),
    };
  }

  declare(request: Registration, transforms: readonly Callback[] = []): ResourceNode {
    const { type = "", name = "", deletedWith, replaceWith = [] } = request;
    const parent = this.parentOf(request);
    const urn: Urn = { ...this.stack, parents: lineageUnder(parent?.urn), type, name };
    const text = formatUrn(urn);
    if (this.resources.has(text))
      fail("Duplicate resource", `The program declares ${text} twice. Give each its own name.`);
    const tiedTo = [deletedWith, ...replaceWith].map((each) => this.find(each));
    const used = (request.dependencies ?? []).map((each) => this.find(each));
    const resource: ResourceNode = {
      urn,
      parent,
      children: [],
      aliases: aliasesOf(urn, request, parent),
      dependencies: union([parent, ...used, ...tiedTo].map((each) => each?.dependencies ?? [])),
      protect: request.protect,
      retain: request.retainOnDelete,
      deletedWith: deletedWith || undefined,
      providers: providersOf(request, parent),
      transforms,
      isReplaced: tiedTo.some((each) => each?.isReplaced),
      inputs: {},
      outputs: {},
    };
    this.resources.set(text, resource);
    for (const alias of resource.aliases) this.aliased.set(formatUrn(alias), resource);
    parent?.children.push(resource);
    return resource;
  }
}

/** A resource's own provider serves its children of the same package. */
function providersOf(
  { provider, providers = [] }: Registration,
  parent: ResourceNode | undefined,
): Map<string, string> {
  const result = new Map(parent?.providers);
  for (const { key = "", value = "" } of providers) result.set(key, value);
  if (provider) result.set(parseUrn(providerUrn(provider)).type.slice(PROVIDER_TYPE_PREFIX.length), provider);
  return result;
}

export function ancestorsOf({ parent }: ResourceNode): string[] {
  return parent && parent.urn.type !== STACK_TYPE ? [formatUrn(parent.urn), ...ancestorsOf(parent)] : [];
}

export function descendantsOf({ children }: ResourceNode): ResourceNode[] {
  return children.flatMap((child) => [child, ...descendantsOf(child)]);
}

export function union(lists: readonly (readonly string[])[]): string[] {
  return sortStrings([...new Set(lists.flat())]);
}
