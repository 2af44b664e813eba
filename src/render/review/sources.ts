import { formatConfigResource, formatKey, formatModule, type InstanceAddress } from "../../addresses/resource.ts";
import type { RelevantAttribute } from "../../engine/plan.ts";
import { formatNumber } from "../../values/number-text.ts";
import { isMapping, isSequence, type Value } from "../../values/value.ts";
import { entriesOf, itemsOf } from "../diff/pair.ts";

/** An object whose values change, which may be why those that depend on it change too. */
export interface Source<T> {
  readonly address: InstanceAddress;
  readonly before: Value;
  readonly after: Value;
  /** How many resources it depends on. A dependency always has fewer than its dependent. */
  readonly depth: number;
  readonly explanation: T;
}

/** A source, and the attribute of it that was seen to pass its value on. */
export interface Link<T> {
  readonly source: Source<T>;
  readonly attribute?: string;
}

/** One string or number that gives way to another. */
interface Edit<T> extends Link<T> {
  readonly attribute: string;
  readonly old: string;
  /** Undefined when it is not known yet. */
  readonly fresh: string | undefined;
}

/** The sources among the instances of one resource. */
interface Group<T> {
  readonly first: Source<T>;
  readonly byPlace: Map<string, Source<T>>;
  readonly byOldText: Map<string, Edit<T>>;
}

/** Shorter texts turn up inside others by chance. */
const MIN_EMBEDDED_LENGTH = 4;
const MAX_TEXTS_COMPARED = 20;

const INSTANCE_KEY = /\[(?:\d+|"(?:[^"\\]|\\.)*")\]/g;

/**
 * Finds where a changed value comes from. A plan records which resources each depends on, but not which attribute
 * feeds which, so this looks among the dependencies for one that changes from and to the same values.
 */
export class SourceIndex<T> {
  private readonly groups = new Map<string, Group<T>>();
  private readonly edits = new Map<Source<T>, readonly Edit<T>[]>();
  readonly isRead: (address: InstanceAddress, attribute: string) => boolean;

  /** `relevant` rules out chance matches with attributes that nothing reads. A program records none. */
  constructor(relevant: readonly RelevantAttribute[]) {
    const read = new Set(
      relevant.map(({ resource, path }) => `${resource.replace(INSTANCE_KEY, "")} ${path[0] ?? ""}`),
    );
    this.isRead = (address, attribute) => {
      const resource = formatConfigResource(address);
      return read.size === 0 || read.has(`${resource} `) || read.has(`${resource} ${attribute}`);
    };
  }

  add(source: Source<T>): void {
    const resource = formatConfigResource(source.address);
    const group = this.groups.get(resource) ?? { first: source, byPlace: new Map(), byOldText: new Map() };
    this.groups.set(resource, group);
    for (const place of placesOf(source.address)) group.byPlace.set(place, source);
    const edits = editsOf(source).filter(({ attribute }) => this.isRead(source.address, attribute));
    this.edits.set(source, edits);
    for (const edit of edits) {
      if (!group.byOldText.has(edit.old) || edit.attribute === "id") group.byOldText.set(edit.old, edit);
    }
  }

  /** The earliest of the dependencies that makes the same change, whole or inside a longer string. */
  origin(
    dependent: InstanceAddress,
    dependencies: readonly string[],
    before: Value,
    after: Value,
  ): Link<T> | undefined {
    const removed = textsOnlyIn(before, after).slice(0, MAX_TEXTS_COMPARED);
    const added = textsOnlyIn(after, before).slice(0, MAX_TEXTS_COMPARED);
    const explains = ({ old, fresh }: Edit<T>): boolean => {
      const arrives = fresh === undefined ? after.hasUnknown : added.some((text) => holds(text, fresh));
      return arrives && removed.some((text) => holds(text, old));
    };
    const candidates = this.groupsOf(dependencies).flatMap((group) => {
      const exact = removed.flatMap((text) => group.byOldText.get(text) ?? []);
      const peer = peerIn(group, dependent);
      const ofPeer = [...exact.filter(({ source }) => source === peer), ...(this.edits.get(peer) ?? [])];
      return (
        ofPeer.find((edit) => removed.includes(edit.old) && explains(edit)) ??
        exact.find(explains) ??
        ofPeer.find(explains) ??
        []
      );
    });
    const isWhole = (edit: Edit<T>): number => Number(removed.includes(edit.old));
    return candidates.sort((a, b) => isWhole(b) - isWhole(a) || a.source.depth - b.source.depth)[0];
  }

  /** The closest of the dependencies that is changing, for when no value tells. */
  nearest(
    dependent: InstanceAddress,
    dependencies: readonly string[],
    accept: (source: Source<T>) => boolean = () => true,
  ): Link<T> | undefined {
    const peers = this.groupsOf(dependencies).map((group) => peerIn(group, dependent));
    const source = peers.filter(accept).sort((a, b) => b.depth - a.depth)[0];
    return source && { source };
  }

  private groupsOf(resources: readonly string[]): Group<T>[] {
    return resources.flatMap((resource) => this.groups.get(resource) ?? []);
  }
}

/** The instance that a dependent most likely refers to: the one with its module and key. */
function peerIn<T>(group: Group<T>, dependent: InstanceAddress): Source<T> {
  return placesOf(dependent).flatMap((place) => group.byPlace.get(place) ?? [])[0] ?? group.first;
}

function placesOf({ module, key }: InstanceAddress): string[] {
  return [formatModule(module) + formatKey(key), formatModule(module)];
}

function holds(text: string, part: string): boolean {
  return text === part || (part.length >= MIN_EMBEDDED_LENGTH && text.includes(part));
}

function editsOf<T>(source: Source<T>): Edit<T>[] {
  const edits: Edit<T>[] = [];
  const visit = (attribute: string, before: Value, after: Value | undefined): void => {
    const isUnknown = after?.kind === "unknown";
    for (const [key, entry] of entriesOf(before))
      visit(attribute, entry, isUnknown ? after : entriesOf(after).get(key));
    for (const [at, item] of itemsOf(before).entries()) visit(attribute, item, isUnknown ? after : itemsOf(after)[at]);
    const [old, fresh] = [textOf(before), after && textOf(after)];
    if (old && (isUnknown || (fresh && fresh !== old))) edits.push({ source, attribute, old, fresh });
  };
  for (const [attribute, before] of entriesOf(source.before))
    visit(attribute, before, entriesOf(source.after).get(attribute));
  return edits;
}

function textOf(value: Value): string | undefined {
  if (value.kind === "number") return formatNumber(value.value);
  return value.kind === "string" ? value.value : undefined;
}

/** The strings and numbers that are somewhere in one value and nowhere in the other. */
export function textsOnlyIn(value: Value, other: Value): string[] {
  const excluded = new Set(textsOf(other));
  return [...new Set(textsOf(value))].filter((text) => !excluded.has(text));
}

function textsOf(value: Value): string[] {
  if (isSequence(value)) return value.items.flatMap(textsOf);
  if (isMapping(value)) return [...value.entries.values()].flatMap(textsOf);
  const text = textOf(value);
  return text ? [text] : [];
}
