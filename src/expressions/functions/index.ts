import { homedir } from "node:os";
import { unknownValue } from "../../values/value.ts";
import { type FunctionDefinition, UNPREDICTABLE_FUNCTIONS } from "../function.ts";
import { assumptionFunctions } from "./assumptions.ts";
import { conversionFunctions, removedFunctions } from "./conversions.ts";
import { cryptographyFunctions } from "./cryptography.ts";
import { dataFormatFunctions } from "./data-formats.ts";
import type { FunctionTable } from "./declare.ts";
import { encodingFunctions } from "./encodings.ts";
import { fallbackFunctions } from "./fallbacks.ts";
import { fileFunctions } from "./files.ts";
import { formattingFunctions } from "./formatting.ts";
import { listFunctions } from "./lists.ts";
import { mapFunctions } from "./maps.ts";
import { markingFunctions, type SensitivityListener, withDerivations } from "./marking.ts";
import { networkFunctions } from "./networks.ts";
import { numberFunctions } from "./numbers.ts";
import { patternFunctions } from "./patterns.ts";
import { queryFunctions } from "./queries.ts";
import { setFunctions } from "./sets.ts";
import { stringFunctions } from "./strings.ts";
import { type TemplateOptions, templateFunctions } from "./templates.ts";
import { timeFunctions } from "./times.ts";

export interface FunctionOptions extends TemplateOptions {
  /** Makes the functions that differ from call to call return unknown, as they must in a plan. */
  readonly pure: boolean;
  /** In RFC 3339 form. Without it `plantimestamp()` is unknown. */
  readonly planTimestamp?: string;
  readonly secrets?: SensitivityListener;
  /** As the dialect has it. */
  readonly knowsSensitiveUnknowns?: boolean;
}

type Functions = ReadonlyMap<string, FunctionDefinition>;

/** The functions under their headings in the manual. Templates can call those in `callable`. */
export function functionTopics(options: FunctionOptions, callable: Functions): Readonly<Record<string, FunctionTable>> {
  const files = fileFunctions(options);
  const paths = Object.fromEntries(Object.entries(files).filter(([name]) => name === "basename" || name === "dirname"));
  return {
    Numbers: numberFunctions,
    Strings: withDerivations({ ...stringFunctions, ...patternFunctions(), ...formattingFunctions }, options.secrets),
    Collections: { ...listFunctions, ...mapFunctions, ...setFunctions, ...queryFunctions },
    Encodings: withDerivations({ ...encodingFunctions, ...dataFormatFunctions }, options.secrets),
    "Files and templates": {
      ...files,
      ...withDerivations(paths, options.secrets),
      ...templateFunctions(options, callable),
    },
    "Dates and times": timeFunctions(options.planTimestamp),
    "Hashes and cryptography": cryptographyFunctions,
    Networks: networkFunctions,
    "Types, errors and sensitivity": {
      ...conversionFunctions,
      ...fallbackFunctions,
      ...markingFunctions(options.secrets, options.knowsSensitiveUnknowns),
    },
    "Assumptions about unknown values": assumptionFunctions,
  };
}

/** The options that follow from the directory and the environment of a command. */
export function surroundings(dir: string, env: Readonly<Record<string, string | undefined>>): TemplateOptions {
  return {
    baseDir: dir,
    homeDir: env.HOME ?? homedir(),
    pwd: env.PWD,
    recursionDepth: env.TF_TEMPLATE_RECURSION_DEPTH,
  };
}

/** Every function of the language, by name. */
export function createFunctions(options: FunctionOptions): Functions {
  const functions = new Map(Object.entries(removedFunctions));
  for (const table of Object.values(functionTopics(options, functions))) {
    for (const [name, definition] of Object.entries(table)) {
      functions.set(name, options.pure && UNPREDICTABLE_FUNCTIONS.has(name) ? deferred(definition) : definition);
    }
  }
  return functions;
}

function deferred(definition: FunctionDefinition): FunctionDefinition {
  return "call" in definition ? { ...definition, call: (_, type) => unknownValue(type) } : definition;
}
