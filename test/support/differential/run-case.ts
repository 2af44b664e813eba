import { rmSync } from "node:fs";
import { Sandbox } from "../sandbox.ts";
import { asHcl } from "./as-hcl.ts";
import { asProgram } from "./as-program.ts";
import { type Attempt, byOpenTofu, byTufa, STATE_FILE } from "./attempts.ts";
import { Cloud } from "./cloud.ts";
import { AGAINST_OPENTOFU, differences, type Explanations, PROGRAM_AGAINST_HCL } from "./compare.ts";
import { editAll, isPartial, newIsland, type Request } from "./edits.ts";
import { violations } from "./invariants.ts";
import { Dice, type Island, islandOf } from "./model.ts";

export interface CaseOptions {
  readonly seed: number;
  readonly islands: number;
  /** How many times each island is edited. */
  readonly steps: number;
}

export interface Findings {
  /** Each has the configuration that shows it. */
  readonly problems: string[];
  /** One entry for each difference that is meant. */
  readonly explained: string[];
  /** How many configurations were planned and applied by both tools. */
  compared: number;
}

interface Step {
  readonly name: string;
  readonly islands: readonly Island[];
  readonly request: Request;
  readonly before: string;
}

/** Edits random configurations step by step. Each step goes on from the state of one of the three attempts. */
export async function runCase({ seed, islands: count, steps }: CaseOptions): Promise<Findings> {
  const dice = new Dice(seed);
  const cloud = new Cloud();
  const findings: Findings = { problems: [], explained: [], compared: 0 };
  const islands = Array.from({ length: count }, (_, index) => newIsland(dice, `i${index}`));
  const [box, served] = await Promise.all([Sandbox.open(), cloud.serve()]);
  box.env.TF_REATTACH_PROVIDERS = served.reattach;
  try {
    let before = "";
    for (let index = 0; index <= steps; index++) {
      const request: Request =
        index === 0 ? { mode: "normal", target: [], exclude: [] } : editAll(dice, islands, cloud);
      const attempts = await attemptAll(
        box,
        cloud,
        { name: `seed ${seed}, step ${index}`, islands, request, before },
        findings,
      );
      const next = attempts[dice.below(6) % attempts.length];
      before = next.state;
      cloud.restore(next.things);
    }
  } finally {
    await Promise.all([box.close(), served.close()]);
  }
  return findings;
}

/** Returns the attempts that the next step can start from. */
async function attemptAll(box: Sandbox, cloud: Cloud, step: Step, findings: Findings): Promise<Attempt[]> {
  const { islands, request, before } = step;
  const { things } = cloud;
  cloud.failing = islands.flatMap(({ name, root, child }) =>
    [...root, ...child].filter(({ fails }) => fails).map(({ id }) => `${name}_${id}.`),
  );
  const fromStart = (attempt: () => Promise<Attempt>): Promise<Attempt> => {
    rmSync(box.path(STATE_FILE), { force: true });
    box.write({ ...asHcl(islands), ...(before && { [STATE_FILE]: before }) });
    cloud.restore(things);
    return attempt();
  };
  const peer = await fromStart(() => byOpenTofu(box, cloud, request));
  const hcl = await fromStart(() => byTufa(box, cloud, request));
  const program = await fromStart(() => byTufa(box, cloud, request, asProgram(islands)));

  for (const [who, attempt] of Object.entries({ HCL: hcl, program })) {
    if (attempt.refusal) report(step, findings, `${who} is refused: ${attempt.refusal}`);
    for (const violation of violations(attempt, request)) report(step, findings, `${who}: ${violation}`);
  }
  // Once they are named they are replaced, so the comparison tells whether OpenTofu replaces them too.
  if (hcl.named?.length) findings.explained.push("a partial run refuses to delete first what an outsider uses");
  if (peer.refusal) findings.explained.push(`OpenTofu refuses: ${peer.refusal.split(":")[0]}`);
  else if (!hcl.refusal) {
    findings.compared += islands.length;
    judge(step, findings, "against OpenTofu", [hcl, peer], AGAINST_OPENTOFU);
  }
  // To build, a program selects by the instance, where HCL selects by the resource.
  const selectsAlike = !isPartial(request) || (request.mode === "destroy" && request.target.length > 0);
  if (selectsAlike && !hcl.refusal && !program.refusal) {
    judge(step, findings, "program against HCL", [program, hcl], PROGRAM_AGAINST_HCL);
  }
  return peer.refusal ? [hcl, program] : [hcl, program, peer];
}

function judge(
  step: Step,
  findings: Findings,
  title: string,
  [ours, theirs]: Attempt[],
  explanations: Explanations,
): void {
  for (const difference of differences(ours, theirs, step.before, step.islands, step.request)) {
    const explanation = Object.keys(explanations).find((name) => explanations[name](difference));
    if (explanation) findings.explained.push(explanation);
    else report(step, findings, `${title}: [${difference.ours.join(", ")}], not [${difference.theirs.join(", ")}]`);
  }
}

function report({ name, islands, request, before }: Step, { problems }: Findings, problem: string): void {
  const island = islands.find((each) => each.name === islandOf(problem));
  const isHere = (text: string): boolean => islandOf(text) === island?.name;
  const selection = ["target", "exclude"].flatMap((flag) =>
    request[flag].filter(isHere).map((each) => `-${flag}=${each}`),
  );
  const files = Object.entries(asHcl(island ? [island] : [])).filter(([file]) => file.endsWith(".tf"));
  const stored = (JSON.parse(before || "{}").resources ?? []).filter((resource) => isHere(resource.name));
  const details = [
    ...files.map(([file, text]) => `-- ${file} --\n${text}`),
    ...stored.map((each) => JSON.stringify(each)),
  ];
  problems.push(`${name}, ${[request.mode, ...selection].join(" ")}: ${problem}\n${details.join("\n")}`);
}
