/** The difference between two values, as a tree. It holds text only, and `print.ts` lays it out. */
export type Diff = Shape & {
  readonly action: DiffAction;
  readonly forcesReplacement: boolean;
};

export type DiffAction = "no-op" | "create" | "update" | "delete";

export interface MemberDiff {
  /** An attribute name, map key or block type. Empty for an element of a list or set. */
  readonly name: string;
  /** The key of a block in a map of blocks. */
  readonly label?: string;
  readonly diff: Diff;
}

/** The `nested-` forms are those of protocol 6 nested attributes. */
export type CollectionForm =
  "list" | "set" | "map" | "object" | "nested-list" | "nested-set" | "nested-map" | "nested-object";

export type Shape =
  | { readonly kind: "scalar"; readonly text: string }
  | { readonly kind: "lines"; readonly lines: readonly { readonly action: DiffAction; readonly text: string }[] }
  /** A string that holds a JSON object or array. */
  | { readonly kind: "json"; readonly content: Diff }
  /** One value gives way to another that is not compared with it. */
  | { readonly kind: "transition"; readonly from: Diff; readonly to: Diff }
  | { readonly kind: "sensitive"; readonly content: Diff; readonly mark: "gained" | "lost" | "kept" }
  | { readonly kind: "write-only" }
  | { readonly kind: "collection"; readonly form: CollectionForm; readonly members: readonly MemberDiff[] }
  | {
      readonly kind: "block";
      readonly attributes: readonly MemberDiff[];
      readonly blocks: readonly MemberDiff[];
      /** It has a collection of blocks, if only an empty one, and so is never listed on one line. */
      readonly holdsBlocks: boolean;
    };

/** What happens to a whole, given whether it comes or goes and what happens to its members. */
export function overallAction(own: DiffAction, members: readonly MemberDiff[]): DiffAction {
  return members.every(({ diff }) => diff.action === "no-op" || diff.action === own) ? own : "update";
}

export function scalar(text: string, action: DiffAction, forcesReplacement = false): Diff {
  return { kind: "scalar", text, action, forcesReplacement };
}

export function transition(from: Diff, to: Diff, forcesReplacement: boolean): Diff {
  return { kind: "transition", from, to, action: "update", forcesReplacement };
}
