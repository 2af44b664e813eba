// Check and Diff, as the engine's plan.

import { isDeepStrictEqual } from "node:util";
import { type Diagnostic, error, warning } from "../../diagnostics/diagnostic.ts";
import type { PlanAnswer, RemoteObject } from "../../providers/provider.ts";
import { identical } from "../../values/equality.ts";
import { changedAt, ignoring } from "../properties/paths.ts";
import {
  type Bag,
  keepSecrets,
  mapBag,
  member,
  type Property,
  reveal,
  UNKNOWN,
  withSecrets,
} from "../properties/properties.ts";
import { attributesOf, attributesValue, listed, type ObjectAttributes, type ResourceAttributes } from "./attributes.ts";
import { mendDefaults } from "./bridge-defaults.ts";
import { Objection } from "./errors.ts";
import { DIFF_NONE, DIFF_SOME } from "./messages.ts";
import type { RegistrationOptions } from "./options.ts";
import { type Existing, type Plugin, type PluginDiff, replacingPaths } from "./plugin.ts";
import { decodeRecord, encodeRecord, type ObjectRecord, type PrivateProperties } from "./record.ts";

/** A stored object, taken apart. */
export interface Prior {
  readonly attributes: ObjectAttributes;
  readonly record: ObjectRecord;
  readonly existing: Existing;
}

export function priorOf(object: RemoteObject, hidden?: PrivateProperties): Prior {
  const attributes = attributesOf(object.value);
  const record = decodeRecord(object.private);
  const { inputs, internals } = hidden ?? record;
  return {
    attributes,
    record,
    existing: { id: attributes.id, inputs, outputs: { ...attributes.outputs, ...internals } },
  };
}

/** For an object that is created or imported. */
export function newRecord({ provider }: Plugin, options: RegistrationOptions, inputs: Bag): ObjectRecord {
  const { stored, importing, replacementTrigger } = options;
  return { ...stored, provider, inputs, internals: {}, importId: importing?.id, replacementTrigger };
}

export async function planCreate(
  plugin: Plugin,
  options: RegistrationOptions,
  wanted: ResourceAttributes,
): Promise<PlanAnswer> {
  const inputs = await plugin.check(options, {}, wanted.inputs);
  const { secretOutputs = [] } = options;
  const preview = await previewCreate(plugin, options, inputs);
  const outputs = preview ? withSecrets(preview, secretOutputs) : UNKNOWN;
  const record = newRecord(plugin, options, inputs);
  return {
    ...planned({ ...wanted, id: UNKNOWN, inputs: listed(wanted.inputs), outputs }, record),
    replaceBy: replaceBy(wanted.retain, deletesFirst(plugin, options)),
    diagnostics: namingWarnings(plugin, options),
  };
}

export async function planExisting(
  plugin: Plugin,
  options: RegistrationOptions,
  wanted: ResourceAttributes,
  prior: Prior,
): Promise<PlanAnswer> {
  refuseOtherImport(options, prior);
  const { attributes, record, existing } = prior;
  const { ignoreChanges = [], secretOutputs = [] } = options;
  const shown = ignoring(ignoreChanges, attributes.inputs, listed(wanted.inputs));
  const next = { ...wanted, id: attributes.id, inputs: shown };
  const replacement = (names: readonly string[], deleteFirst?: boolean): PlanAnswer => ({
    ...planned({ ...next, id: UNKNOWN, outputs: UNKNOWN }, record),
    requiresReplace: names.length > 0 ? names.map((name) => ["inputs", name]) : [["id"]],
    replaceBy: replaceBy(wanted.retain || attributes.retain, deletesFirst(plugin, options) ?? deleteFirst),
  });

  const settings = await plugin.separatedFrom(record.provider);
  if (settings.length > 0) {
    const detail = `The plugin cannot reach the existing object after a change to ${settings.join(", ")}.`;
    return { ...replacement([]), diagnostics: [warning("Replaced along with its provider", detail)] };
  }

  if (await fallsWithItsBase(plugin, options, existing)) return replacement([]);

  const inputs = await checkChange(plugin, options, prior, ignoring(ignoreChanges, existing.inputs, wanted.inputs));
  const diff = await plugin.diff(options, existing, inputs);
  const differs =
    diff.changes === DIFF_SOME || (diff.changes !== DIFF_NONE && changedAt(["*"], existing.inputs, inputs).length > 0);
  const causes = differs ? replacingNames(diff, options, existing.inputs, inputs) : [];
  if (causes.length > 0) {
    const visible = changedAt(["*"], attributes.inputs, shown).filter((name) => causes.includes(name));
    return replacement(visible, diff.deleteBeforeReplace);
  }

  if (isTriggered(record.replacementTrigger, options.replacementTrigger))
    return replacement([], diff.deleteBeforeReplace);

  const { replaceBy: ifForced } = replacement([], diff.deleteBeforeReplace);
  if (!differs && !attributes.initErrors?.length) {
    const outputs = withSecrets(keepSecrets(attributes.outputs, shown), secretOutputs);
    // A value may have become a secret without changing.
    const kept = {
      ...record,
      inputs: keepSecrets(record.inputs, inputs),
      internals: keepSecrets(record.internals, inputs),
    };
    return {
      ...planned({ ...next, inputs: keepSecrets(attributes.inputs, shown), outputs }, kept),
      replaceBy: ifForced,
    };
  }
  const outputs = withSecrets(await previewUpdate(plugin, options, diff, existing, inputs), secretOutputs);
  // The engine goes by the values, and would see nothing to do in an update that leaves them all as they are.
  const isSilent = identical(attributesValue({ ...next, outputs }), attributesValue(attributes));
  const updating = { inputs: record.inputs, internals: record.internals };
  return {
    ...planned(
      { ...next, outputs: isSilent || !options.isPreview ? UNKNOWN : outputs },
      { ...record, inputs, updating },
    ),
    replaceBy: ifForced,
  };
}

/** The answer shows whether the plugin is a bridged one whose lists of defaults are missing from the old inputs. */
async function checkChange(plugin: Plugin, options: RegistrationOptions, prior: Prior, news: Bag): Promise<Bag> {
  const olds = prior.existing.inputs;
  const checked = await plugin.check(options, olds, news);
  const mended = mendDefaults(olds, checked, prior.attributes.inputs);
  return isDeepStrictEqual(mended, olds) ? checked : plugin.check(options, mended, news);
}

/** An object that such an input binds to another does not survive that one's deletion, even if the value comes back. */
async function fallsWithItsBase(plugin: Plugin, options: RegistrationOptions, old: Existing): Promise<boolean> {
  const { severedInputs = [], ignoreChanges = [] } = options;
  if (severedInputs.length === 0) return false;
  const severed = mapBag(old.inputs, (input, name) => (severedInputs.includes(name) ? UNKNOWN : input));
  return replacingPaths(await plugin.diff(options, old, ignoring(ignoreChanges, old.inputs, severed))).length > 0;
}

/** Adding or dropping the trigger replaces nothing. */
function isTriggered(old: Property | undefined, now: Property | undefined): boolean {
  return old !== undefined && now !== undefined && !isDeepStrictEqual(reveal(old), reveal(now));
}

function deletesFirst(plugin: Plugin, { autonaming, deleteBeforeReplace }: RegistrationOptions): boolean | undefined {
  return (autonaming?.isFixed && plugin.canAutoname) || deleteBeforeReplace;
}

function namingWarnings(plugin: Plugin, { autonaming }: RegistrationOptions): Diagnostic[] {
  if (!autonaming?.isInsistent || plugin.canAutoname || !plugin.isConfigured) return [];
  const detail = `The plugin ${plugin.channel.name} does not follow pulumi:autonaming, and names the object in its own way.`;
  return [warning("Autonaming is not supported", detail)];
}

function planned(attributes: ResourceAttributes, record: ObjectRecord): PlanAnswer {
  const { protect, retain } = attributes;
  const kept = encodeRecord({ ...record, protect, retain });
  return {
    value: attributesValue(attributes),
    private: kept,
    requiresReplace: [],
    legacyTypeSystem: true,
    diagnostics: [],
  };
}

function replaceBy(retain: boolean | undefined, deleteFirst: boolean | undefined): PlanAnswer["replaceBy"] {
  if (retain) return "forget-then-create";
  return deleteFirst ? undefined : "create-then-delete";
}

/** The inputs that force a replacement, by the plugin's word or by `replaceOnChanges`. */
function replacingNames(
  diff: PluginDiff,
  { replaceOnChanges = [] }: RegistrationOptions,
  olds: Bag,
  news: Bag,
): string[] {
  const nameOf = (path: string): string => (member(news, path) === undefined ? path.replace(/[.[].*/s, "") : path);
  const reported = [...(diff.diffs ?? []), ...(diff.detailedDiff ?? []).map(({ key = "" }) => key)].map(nameOf);
  const asked = changedAt(replaceOnChanges, olds, news).filter(
    (name) => reported.length === 0 || reported.includes(name),
  );
  return [...replacingPaths(diff).map(nameOf), ...asked];
}

/** Without a preview from the plugin, the inputs stand for the outputs. */
async function previewCreate(plugin: Plugin, options: RegistrationOptions, inputs: Bag): Promise<Bag | undefined> {
  if (!options.isPreview || !plugin.isConfigured) return undefined;
  return plugin.canPreview ? (await plugin.create(options, inputs)).outputs : inputs;
}

/** The same, but for outputs that are called stable, or that have so far differed from the input of their name. */
async function previewUpdate(
  plugin: Plugin,
  options: RegistrationOptions,
  diff: PluginDiff,
  old: Existing,
  inputs: Bag,
): Promise<Bag> {
  if (options.isPreview && plugin.canPreview) return (await plugin.update(options, old, inputs)).outputs;
  const outputs = mapBag(old.outputs, (output, name) => {
    if (diff.stables?.includes(name)) return output;
    const input = member(old.inputs, name);
    const echoes = input === undefined || isDeepStrictEqual(reveal(input), reveal(output));
    return echoes ? (member(inputs, name) ?? UNKNOWN) : UNKNOWN;
  });
  return keepSecrets(keepSecrets({ ...inputs, ...outputs }, inputs), old.outputs);
}

/** Pulumi would import the other object and delete this one. */
function refuseOtherImport({ importing }: RegistrationOptions, { attributes, record }: Prior): void {
  if (!importing || [attributes.id, record.importId].includes(importing.id)) return;
  const detail =
    `The import option names "${importing.id}", but the state already has "${attributes.id}" for this resource. ` +
    "To manage the other object instead, first run tufa state rm.";
  throw new Objection([error("Resource already managed by Tufa", detail)]);
}
