// What one run of a program declares.

import {
  formatConfigResource,
  formatInstance,
  formatKey,
  formatLocalResource,
  formatModule,
  type InstanceAddress,
  type InstanceKey,
  type ModulePath,
} from "../../../addresses/resource.ts";
import type { Target } from "../../../addresses/target.ts";
import type { ModuleNode } from "../../../config/module-node.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import { formatPlace, type Range } from "../../../diagnostics/range.ts";
import type { Goal } from "../../../engine/source.ts";
import type { Dependencies } from "../../tree/module.ts";
import { type DataSnapshot, type Origin, type Owner, outputOf, type Recipe } from "../output.ts";
import type { DeclaredProvider } from "../program.ts";

/** What a provider handle stands for. */
export interface Configuration {
  readonly declaration: DeclaredProvider;
  /** Absent for the default handle. */
  readonly aliased?: { readonly alias: string; readonly config: DataSnapshot; readonly site: Error };
}

export interface Declaration {
  readonly site: Error;
  /** Those of the components around it included. */
  readonly dependsOn: readonly Recipe[];
  /** From the root module. */
  readonly movedFrom: readonly Target[];
}

export interface DeclaredCondition {
  readonly condition: DataSnapshot;
  readonly message: DataSnapshot;
}

export interface DeclaredResource
  extends Declaration,
    Pick<Goal, "createBeforeDestroy" | "preventDestroy" | "ignoreChanges"> {
  readonly address: InstanceAddress;
  readonly provider: Configuration;
  readonly args: DataSnapshot;
  /** Behind the values that the program had read by then. Nothing traces where those go. */
  readonly afterReads: Dependencies;
  /** Each is a resource, and the steps from it to an attribute. */
  readonly triggers: readonly { readonly resource: DeclaredResource; readonly steps: readonly string[] }[];
  readonly importId?: DataSnapshot;
  /** It is an import whose arguments are still to be written. */
  readonly wantsCode?: boolean;
  readonly preconditions: readonly DeclaredCondition[];
  /** `self` stands for the object in them. */
  readonly postconditions?: { readonly self: Self; readonly conditions: readonly DeclaredCondition[] };
}

/** A resource's own value, before anything else may have it. */
export interface Self extends Origin {
  supply(value: ReturnType<Origin["get"]>): void;
}

export interface DeclaredCall extends Declaration, Pick<DeclaredResource, "afterReads"> {
  /** Its path ends in the call's name. */
  readonly node: ModuleNode;
  readonly path: ModulePath;
  readonly args: ReadonlyMap<string, DataSnapshot>;
  readonly providers: ReadonlyMap<string, Configuration>;
}

/** What has an Output. */
export type OutputOwner = DeclaredResource | DeclaredCall;
type Getters = Pick<Origin, "get" | "member">;

export interface DeclaredCheck extends DeclaredCondition {
  readonly address: string;
  /** The same without keys. */
  readonly name: string;
  readonly site: Error;
}

/** The instances of resources, or of modules, by their name in the module. */
class Instances<T extends Declaration> {
  private readonly byName = new Map<string, Map<InstanceKey, T>>();

  get(name: string, key: InstanceKey): T | undefined {
    return this.byName.get(name)?.get(key);
  }

  /** Any instance of that name. */
  first(name: string): T | undefined {
    return this.byName.get(name)?.values().next().value;
  }

  add(name: string, key: InstanceKey, declared: T, place: (site: Error) => Range): void {
    const instances = this.byName.get(name) ?? new Map<InstanceKey, T>();
    const earlier = instances.get(key);
    if (earlier) {
      const detail = `${name}${formatKey(key)} is already declared at ${formatPlace(place(earlier.site))}, and again at ${formatPlace(place(declared.site))}. Give each its own name, or in a loop its own key.`;
      fail("Duplicate address", detail, place(declared.site));
    }
    const [otherKey, other] = instances.entries().next().value ?? [];
    if (other && typeof otherKey !== typeof key) {
      const detail = `${name}${formatKey(otherKey)} is declared at ${formatPlace(place(other.site))}. Instances of one name need keys that are all strings or all numbers.`;
      fail("Inconsistent instance keys", detail, place(declared.site));
    }
    this.byName.set(name, instances.set(key, declared));
  }
}

/** One module instance that the program itself fills: its own, or a component's. */
export class DeclarationScope {
  readonly resources = new Instances<DeclaredResource>();
  readonly modules = new Instances<DeclaredCall | DeclaredComponent>();

  constructor(
    readonly path: ModulePath,
    readonly dependsOn: readonly Recipe[] = [],
  ) {}
}

export interface DeclaredComponent extends Declaration {
  readonly path: ModulePath;
  readonly scope: DeclarationScope;
}

export class Declarations {
  readonly root: DeclarationScope;
  /** These three are in the order of declaration, over all scopes. */
  readonly resources: DeclaredResource[] = [];
  readonly calls: DeclaredCall[] = [];
  readonly components: DeclaredComponent[] = [];
  readonly checks = new Map<string, DeclaredCheck>();
  /** What is to be forgotten, from the root module. */
  readonly removed: { readonly target: Target; readonly site: Error }[] = [];
  readonly outputs = new Map<string, DataSnapshot>();
  /** What is worked out even if nothing uses it, since it may hold a mistake. */
  readonly watched: Recipe[] = [];
  readonly origins = new Map<Origin, OutputOwner>();
  /** Once `run` has ended. */
  isClosed = false;
  /** Once it has ended well, and was not left waiting for a value. */
  isComplete = false;
  private readonly order = new Map<Recipe, number>();

  constructor(
    private readonly owner: Owner,
    path: ModulePath,
    private readonly place: (site: Error) => Range,
    private readonly onKey: (key: InstanceKey) => void,
  ) {
    this.root = new DeclarationScope(path);
  }

  watch(recipe: Recipe): void {
    this.order.set(recipe, this.order.size);
    if (!this.isClosed) this.watched.push(recipe);
  }

  isDeclaredAfter(recipe: Recipe, origins: readonly Origin[]): boolean {
    const position = this.order.get(recipe) ?? -1;
    return origins.some((origin) => this.origins.has(origin) && (this.order.get(origin) ?? 0) > position);
  }

  /** Gives its Output, as `addCall` does. */
  addResource(scope: DeclarationScope, resource: DeclaredResource, getters: Getters): unknown {
    const { address, provider, site } = resource;
    const name = formatLocalResource(address);
    const sibling = scope.resources.first(name);
    this.onKey(address.key);
    scope.resources.add(name, address.key, resource, this.place);
    if (sibling && sibling.provider !== provider) {
      const detail = `${formatInstance(sibling.address)}, declared at ${formatPlace(this.place(sibling.site))}, has another provider. State holds one for all instances of a resource, so give these different names.`;
      fail("Inconsistent providers", detail, this.place(site));
    }
    this.resources.push(resource);
    return this.addOrigin(resource, getters);
  }

  addCall(scope: DeclarationScope, call: DeclaredCall, getters: Getters): unknown {
    this.addModule(scope, call);
    this.calls.push(call);
    return this.addOrigin(call, getters);
  }

  addComponent(scope: DeclarationScope, component: DeclaredComponent): void {
    this.addModule(scope, component);
    this.components.push(component);
  }

  addCheck(check: DeclaredCheck): void {
    const earlier = this.checks.get(check.address);
    if (earlier) {
      const detail = `${check.address} is already declared at ${formatPlace(this.place(earlier.site))}.`;
      fail("Duplicate address", detail, this.place(check.site));
    }
    this.checks.set(check.address, check);
  }

  /** What makes that module instance: a scope, a call at or above it, or nothing any more. */
  holderOf(path: ModulePath, keysFor = (key: InstanceKey) => [key]): DeclarationScope | DeclaredCall | undefined {
    let scope = this.root;
    for (const { name, key } of path.slice(scope.path.length)) {
      const [inner] = keysFor(key).flatMap((each) => scope.modules.get(`module.${name}`, each) ?? []);
      if (!inner || "node" in inner) return inner;
      scope = inner.scope;
    }
    return scope;
  }

  /** An instance of the same resource, in any instance of the components around it. */
  protectedSibling(address: InstanceAddress): DeclaredResource | undefined {
    const name = formatConfigResource(address);
    return this.resources.find((each) => each.preventDestroy && formatConfigResource(each.address) === name);
  }

  /** Every recipe that the program has been seen to make. */
  recipes(): Iterable<Recipe> {
    return this.order.keys();
  }

  private addModule(scope: DeclarationScope, declared: DeclaredCall | DeclaredComponent): void {
    const { name, key } = declared.path.at(-1) ?? { name: "" };
    const sibling = scope.modules.first(`module.${name}`);
    this.onKey(key);
    scope.modules.add(`module.${name}`, key, declared, this.place);
    const sourceOf = (each: DeclaredCall | DeclaredComponent): unknown => "node" in each && each.node.module;
    if (sibling && sourceOf(sibling) !== sourceOf(declared)) {
      const detail = `${formatModule(sibling.path)}, declared at ${formatPlace(this.place(sibling.site))}, is another module. Give these different names.`;
      fail("Inconsistent module sources", detail, this.place(declared.site));
    }
  }

  private addOrigin(declared: OutputOwner, getters: Getters): unknown {
    const { site } = declared;
    const origin: Origin = { kind: "origin", site, owner: this.owner, label: () => nameOf(declared), ...getters };
    this.origins.set(origin, declared);
    this.order.set(origin, this.order.size);
    return outputOf(origin);
  }
}

export function nameOf(declared: OutputOwner): string {
  return "address" in declared ? formatInstance(declared.address) : formatModule(declared.path);
}

/** An address that a target contains if it names the whole module. */
export function anythingIn(module: ModulePath): InstanceAddress {
  return { module, mode: "managed", type: "", name: "", key: undefined };
}
