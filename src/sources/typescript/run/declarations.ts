// What one run of a program declares. All of it is known before any of it is registered.

import {
  formatInstance,
  formatKey,
  formatLocalResource,
  formatModule,
  type InstanceAddress,
  type InstanceKey,
  type ModulePath,
} from "../../../addresses/resource.ts";
import type { Target } from "../../../addresses/target.ts";
import type { ModuleNode } from "../../../config/declarations.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import { formatPlace, type Range } from "../../../diagnostics/range.ts";
import type { Goal } from "../../../engine/source.ts";
import type { Origin, Recipe, Snapshot } from "../output.ts";
import type { DeclaredProvider } from "../program.ts";

/** What a provider handle stands for. */
export interface Configuration {
  readonly declaration: DeclaredProvider;
  /** Absent for the default handle. */
  readonly aliased?: { readonly alias: string; readonly config: Snapshot; readonly site: Error };
}

export interface Declaration {
  readonly site: Error;
  readonly dependsOn: readonly Recipe[];
  /** From the declaring module. */
  readonly movedFrom: readonly Target[];
}

export interface DeclaredResource
  extends Declaration,
    Pick<Goal, "createBeforeDestroy" | "preventDestroy" | "ignoreChanges"> {
  readonly address: InstanceAddress;
  readonly provider: Configuration;
  readonly args: Snapshot;
  /** Each is a resource, and the steps from it to an attribute. */
  readonly triggers: readonly { readonly resource: DeclaredResource; readonly steps: readonly string[] }[];
  readonly importId?: Snapshot;
}

export interface DeclaredCall extends Declaration {
  /** Its path ends in the call's name. */
  readonly node: ModuleNode;
  readonly path: ModulePath;
  readonly args: ReadonlyMap<string, Snapshot>;
  readonly providers: ReadonlyMap<string, Configuration>;
}

/** The instances of resources, or of module calls, by their name in the module. */
class Instances<T extends Declaration> {
  readonly all: T[] = [];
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
    this.all.push(declared);
  }
}

export class Declarations {
  readonly resources = new Instances<DeclaredResource>();
  readonly calls = new Instances<DeclaredCall>();
  readonly outputs = new Map<string, Snapshot>();
  /** What is worked out even if nothing uses it, since it may hold a mistake. */
  readonly watched: Recipe[] = [];
  readonly origins = new Map<Origin, DeclaredResource | DeclaredCall>();
  /** Once `run` has ended. */
  isClosed = false;
  private readonly order = new Map<Recipe, number>();

  constructor(private readonly place: (site: Error) => Range) {}

  readonly watcher = (recipe: Recipe): void => {
    this.order.set(recipe, this.order.size);
    if (!this.isClosed) this.watched.push(recipe);
  };

  isDeclaredAfter(recipe: Recipe, origins: readonly Origin[]): boolean {
    const position = this.order.get(recipe) ?? -1;
    return origins.some((origin) => this.origins.has(origin) && (this.order.get(origin) ?? 0) > position);
  }

  addResource(resource: DeclaredResource, origin: Origin): void {
    const { address, provider, site } = resource;
    const name = formatLocalResource(address);
    const sibling = this.resources.first(name);
    this.resources.add(name, address.key, resource, this.place);
    if (sibling && sibling.provider !== provider) {
      const detail = `${formatInstance(sibling.address)}, declared at ${formatPlace(this.place(sibling.site))}, has another provider. State holds one for all instances of a resource, so give these different names.`;
      fail("Inconsistent providers", detail, this.place(site));
    }
    this.addOrigin(origin, resource);
  }

  addCall(call: DeclaredCall, origin: Origin): void {
    const [{ name, key } = { name: "", key: undefined }] = call.path.slice(-1);
    const sibling = this.calls.first(`module.${name}`);
    this.calls.add(`module.${name}`, key, call, this.place);
    if (sibling && sibling.node.module !== call.node.module) {
      const detail = `${formatModule(sibling.path)}, declared at ${formatPlace(this.place(sibling.site))}, calls another module. Give these different names.`;
      fail("Inconsistent module sources", detail, this.place(call.site));
    }
    this.addOrigin(origin, call);
  }

  resourceAt(address: InstanceAddress): DeclaredResource | undefined {
    return this.resources.get(formatLocalResource(address), address.key);
  }

  /** The call that makes the module instance at this depth of the path. */
  callAt(path: ModulePath, depth: number): DeclaredCall | undefined {
    const step = path[depth];
    return step && this.calls.get(`module.${step.name}`, step.key);
  }

  private addOrigin(origin: Origin, declared: DeclaredResource | DeclaredCall): void {
    this.origins.set(origin, declared);
    this.order.set(origin, this.order.size);
  }
}
