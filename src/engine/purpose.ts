/** Why a source is run. */
export type Purpose =
  /** One instance stands for all, and no value is known. */
  | "validate"
  | "plan"
  | "plan-refresh"
  | "plan-destroy"
  /** Only to learn what is declared, ahead of a deletion, or what is secret. Nothing is planned, changed or asked. */
  | "survey"
  /** Only to find the provider and the configuration of one instance. */
  | "import"
  | "apply"
  | "apply-destroy"
  /** Works out the outputs that a refresh-only plan left unknown. */
  | "apply-refresh"
  /** Answers from state alone, as for the console. */
  | "evaluate";

function setOf(...purposes: Purpose[]): ReadonlySet<Purpose> {
  return new Set(purposes);
}

/** Providers are asked what they would do, and nothing is changed. */
export const PLANNING = setOf("plan", "plan-refresh", "plan-destroy", "survey", "import");
/** Objects are being changed. */
export const APPLYING = setOf("apply", "apply-destroy");
/** Objects are to be made, so every instance must be known. */
export const BUILDING = setOf("plan", "apply");
/** Nothing is evaluated until somebody needs it, and the engine makes the selection. */
export const ON_DEMAND = setOf("plan-destroy", "survey", "import", "apply-destroy", "apply-refresh", "evaluate");
/** A resource stands for the instances that exist, declared or not. */
export const OBSERVING = setOf("plan-refresh", "apply-refresh", "evaluate");
/** A condition that fails is an error. Otherwise nothing is being built, so it must not stand in the way. */
export const ENFORCING = setOf("validate", "plan", "apply", "evaluate");
