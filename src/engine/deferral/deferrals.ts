import { formatConfigResource, formatModuleNames, moduleNames, withinModule } from "../../addresses/resource.ts";
import { formatTarget, type Target, withLastKey } from "../../addresses/target.ts";
import { PROVIDER_DEFERRALS } from "../../providers/provider.ts";
import { compareStrings } from "../../values/order.ts";
import { scopedKeyFor, scopedKeysOf } from "../scoped-keys.ts";

/** As the plan's JSON spells them. */
export const DEFERRAL_REASONS = ["instance_count_unknown", "deferred_prereq", ...PROVIDER_DEFERRALS] as const;
export type DeferralReason = (typeof DEFERRAL_REASONS)[number];

/** A block or an instance that is left for a later round. */
export interface Deferral {
  readonly address: Target;
  readonly reason: DeferralReason;
  /** The unknown value, or the deferred block that it depends on. */
  readonly waitsFor: string;
  /** For a program that stopped part of the way. What it had declared by then goes ahead. */
  readonly isRemainder?: boolean;
  /** For an object that is no longer declared. */
  readonly isDeletion?: boolean;
}

/** Stands among dependencies for all that a deferred module may come to hold. */
export function deferredModuleName(names: readonly string[]): string {
  return withinModule(formatModuleNames(names), "*");
}

export function withoutDeferredModules(dependencies: readonly string[]): readonly string[] {
  const isResource = (name: string): boolean => !name.endsWith("*");
  return dependencies.every(isResource) ? dependencies : dependencies.filter(isResource);
}

/** What one phase leaves for a later round. A plan finds that out, and its apply keeps to it. */
export class Deferrals {
  private readonly byAddress = new Map<string, Deferral>();
  private readonly byDependencyKey = new Map<string, Deferral>();

  constructor(
    /** Whether more may be deferred. */
    readonly isOpen = false,
    planned: readonly Deferral[] = [],
  ) {
    for (const deferral of planned) this.add(deferral);
  }

  /** If not, nothing else here need be asked. */
  get isActive(): boolean {
    return this.isOpen || this.byAddress.size > 0;
  }

  get all(): Deferral[] {
    return [...this.byAddress].sort(([a], [b]) => compareStrings(a, b)).map(([, deferral]) => deferral);
  }

  /** Says whether it is deferred. If it cannot be, the caller has an error to report. */
  defer(deferral: Deferral): boolean {
    if (this.isOpen && !this.has(deferral.address)) this.add(deferral);
    return this.has(deferral.address);
  }

  markAsDeletion(address: Target): void {
    const deferral = this.byAddress.get(formatTarget(address));
    if (deferral) this.add({ ...deferral, isDeletion: true });
  }

  has(address: Target): boolean {
    return this.byAddress.has(formatTarget(address));
  }

  /** Whether the address lies within anything that is deferred. */
  covers(address: Target): boolean {
    if (this.byAddress.size === 0) return false;
    const modules = address.module.map((_, depth) => ({ module: address.module.slice(0, depth + 1) }));
    return [...modules, address]
      .flatMap((each) => [each, withLastKey(each, undefined)])
      .map((each) => this.byAddress.get(formatTarget(each)))
      .some((deferral) => deferral && !deferral.isRemainder);
  }

  /** Whether it is deferred, as it now is if it depends on anything that is. */
  holdsBack(address: Target, dependencies: readonly string[]): boolean {
    if (this.covers(address)) return true;
    const cause = this.isOpen ? this.behind(address, dependencies) : undefined;
    return cause !== undefined && this.defer({ address, reason: "deferred_prereq", waitsFor: describeDeferred(cause) });
  }

  /** The first of the dependencies that is deferred. */
  behind(waiting: Target, dependencies: readonly string[]): Deferral | undefined {
    if (this.byDependencyKey.size === 0) return undefined;
    for (const name of dependencies) {
      const cause = this.byDependencyKey.get(scopedKeyFor(waiting, name));
      if (cause) return cause;
    }
    return undefined;
  }

  private add(deferral: Deferral): void {
    const { module, resource } = deferral.address;
    this.byAddress.set(formatTarget(deferral.address), deferral);
    const name = resource
      ? formatConfigResource({ module, ...resource })
      : deferredModuleName(moduleNames(deferral.address));
    for (const key of scopedKeysOf(deferral.address, name)) this.byDependencyKey.set(key, deferral);
  }
}

export function describeDeferred({ address, isRemainder }: Deferral): string {
  if (!isRemainder) return formatTarget(address);
  return address.module.length > 0 ? `the rest of ${formatTarget(address)}` : "the rest of the program";
}
