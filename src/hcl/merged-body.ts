import type { Report } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import {
  type Attribute,
  addAttribute,
  type Body,
  type BodySchema,
  type Content,
  type PartialContent,
  reportMissing,
} from "./body.ts";

type Combine = (first: Content, second: Content, report: Report) => Content;

/** Everything from both bodies. An argument may be set in only one of them. */
export function joinBodies(first: Body, second: Body): Body {
  return mergeBodies(first, second, (left, right, report) => {
    const attributes = new Map(left.attributes);
    for (const attribute of right.attributes.values()) addAttribute(attributes, attribute, report);
    return { attributes, blocks: [...left.blocks, ...right.blocks] };
  });
}

/** Reads both bodies under the same schema, and leaves it to `combine` to make one content of the two. */
export function mergeBodies(first: Body, second: Body, combine: Combine): Body {
  return new MergedBody(first, second, combine);
}

class MergedBody implements Body {
  readonly range: Range;

  constructor(
    private readonly first: Body,
    private readonly second: Body,
    private readonly combine: Combine,
  ) {
    this.range = first.range;
  }

  content(schema: BodySchema, report: Report): Content {
    const relaxed = { ...schema, required: [] };
    const content = this.combine(this.first.content(relaxed, report), this.second.content(relaxed, report), report);
    reportMissing(schema, content.attributes, this.range, report);
    return content;
  }

  partialContent(schema: BodySchema, report: Report): PartialContent {
    const relaxed = { ...schema, required: [] };
    const first = this.first.partialContent(relaxed, report);
    const second = this.second.partialContent(relaxed, report);
    const content = this.combine(first, second, report);
    reportMissing(schema, content.attributes, this.range, report);
    return { ...content, rest: new MergedBody(first.rest, second.rest, this.combine) };
  }

  attributes(report: Report): ReadonlyMap<string, Attribute> {
    const contentOf = (body: Body): Content => ({ attributes: body.attributes(report), blocks: [] });
    return this.combine(contentOf(this.first), contentOf(this.second), report).attributes;
  }
}
