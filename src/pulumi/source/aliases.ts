import { formatUrn, lineageUnder, parseUrn, type Urn } from "../urn.ts";
import type { Registration } from "./messages.ts";

export interface Aliased {
  readonly urn: Urn;
  readonly aliases: readonly Urn[];
}

/** The URNs that a resource may have had: those that it names, and those that follow from its parent's. */
export function aliasesOf(urn: Urn, request: Registration, parent: Aliased | undefined): Urn[] {
  const own = (request.aliases ?? []).map(({ urn: text, spec = {} }): Urn => {
    if (text) return parseUrn(text);
    const oldParent = spec.parentUrn ? parseUrn(spec.parentUrn) : parent?.urn;
    const parents = spec.noParent ? [] : lineageUnder(oldParent);
    return { ...urn, parents, type: spec.type || urn.type, name: spec.name || urn.name };
  });
  const inherited = parent?.aliases.flatMap((old) => [urn, ...own].map((child) => under(old, parent.urn, child))) ?? [];
  return [...new Map([...own, ...inherited].map((alias) => [formatUrn(alias), alias])).values()];
}

/** Components name their children after themselves, so a child's name is taken to have changed with its parent's. */
function under(oldParent: Urn, parent: Urn, child: Urn): Urn {
  const name = child.name.startsWith(parent.name) ? oldParent.name + child.name.slice(parent.name.length) : child.name;
  return { ...child, parents: lineageUnder(oldParent), name };
}
