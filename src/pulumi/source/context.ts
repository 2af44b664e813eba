import { BLOCKED } from "../../engine/failures.ts";
import type { Host } from "../../engine/source.ts";
import type { Bag } from "../properties/properties.ts";
import type { StackName } from "../urn.ts";
import type { AssetPlaces } from "./assets.ts";
import type { Hooks } from "./hooks.ts";
import type { Providers } from "./providers.ts";
import type { ResourceTree } from "./resource-tree.ts";
import type { Transforms } from "./transforms.ts";

/** What the parts of one run of a program share. */
export interface DeploymentContext {
  readonly host: Host;
  readonly stack: StackName;
  readonly config: Bag;
  readonly places: AssetPlaces;
  readonly tree: ResourceTree;
  readonly providers: Providers;
  readonly hooks: Hooks;
  readonly transforms: Transforms;
  /** The properties of a `StackReference`. */
  readStack(name: string): Promise<Bag>;
}

/** For work that may wait for other resources: after a failure, those are never answered. */
export function unlessFailed<T>({ failures }: Host, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    failures.onFailure(() => reject(BLOCKED));
    if (failures.any) reject(BLOCKED);
    work.then(resolve, reject);
  });
}
