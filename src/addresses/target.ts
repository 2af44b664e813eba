import {
  formatKey,
  formatLocalResource,
  formatModule,
  type InstanceAddress,
  type InstanceKey,
  type ModulePath,
  type ResourceMode,
  withinModule,
} from "./resource.ts";

/**
 * A module, resource or instance as users name it in `-target`, `moved`, `state rm` and the like.
 * An absent key on the last step means every instance.
 */
export interface Target {
  readonly module: ModulePath;
  readonly resource?: {
    readonly mode: ResourceMode;
    readonly type: string;
    readonly name: string;
    readonly key: InstanceKey;
  };
}

export function formatTarget({ module, resource }: Target): string {
  if (!resource) return formatModule(module);
  return withinModule(formatModule(module), formatLocalResource(resource) + formatKey(resource.key));
}

/** That of the resource, or else of the innermost module. */
export function lastKey({ module, resource }: Target): InstanceKey {
  return resource ? resource.key : module.at(-1)?.key;
}

export function withLastKey({ module, resource }: Target, key: InstanceKey): Target {
  if (resource) return { module, resource: { ...resource, key } };
  return { module: module.map((step, index) => (index === module.length - 1 ? { ...step, key } : step)) };
}

export function targetOfInstance({ module, ...resource }: InstanceAddress): Required<Target> {
  return { module, resource };
}
