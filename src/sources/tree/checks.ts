// The results of conditions, in whatever language.

import type { CheckResult, CheckStatus } from "../../state/state.ts";

const WORST_FIRST: readonly CheckStatus[] = ["error", "fail", "unknown", "pass"];

/** The conditions of one instance. Until all of them have had their say, it has not passed. */
export class ConditionResults {
  readonly statuses: CheckStatus[] = [];
  readonly messages: string[] = [];

  constructor(
    readonly address: string,
    private readonly expected: number,
  ) {}

  add(status: CheckStatus, message?: string): void {
    this.statuses.push(status);
    if (message) this.messages.push(message);
  }

  get status(): CheckStatus {
    return worstOf(this.statuses.length < this.expected ? [...this.statuses, "unknown"] : this.statuses);
  }
}

export function worstOf(statuses: readonly CheckStatus[]): CheckStatus {
  return WORST_FIRST.find((status) => statuses.includes(status)) ?? "pass";
}

/** Each instance of a called HCL module reports on the same declarations. */
export function mergeChecks(results: readonly CheckResult[]): CheckResult[] {
  const merged = new Map<string, CheckResult>();
  for (const result of results) {
    const earlier = merged.get(result.address);
    const status = worstOf([result.status, earlier?.status ?? "pass"]);
    merged.set(result.address, { ...result, status, instances: [...(earlier?.instances ?? []), ...result.instances] });
  }
  return [...merged.values()];
}
