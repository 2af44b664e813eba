import type { Host, Run, RunResult } from "../../engine/source.ts";
import { HclRun } from "../../sources/hcl/hcl-run.ts";
import type { ModuleRun } from "../../sources/tree/module.ts";
import type { ModuleTree } from "../../sources/tree/module-tree.ts";
import { TreeSource } from "../../sources/tree/source.ts";
import { ProgramRun } from "../../sources/typescript/run/program-run.ts";
import type { State } from "../../state/state.ts";
import type { Examinee } from "./assertion.ts";
import { hclExaminee } from "./hcl.ts";
import { programExaminee } from "./programs.ts";

/** A configuration under test. */
export class TestedSource extends TreeSource {
  private root: ModuleRun | undefined;
  private finished: Promise<RunResult> | undefined;

  override run(host: Host): Run {
    const run = super.run(host);
    this.finished = run.finished;
    return run;
  }

  /** As of its latest phase. An output that the phase left without a value has the one in `stored`, or is null. */
  async examinee(stored: State): Promise<Examinee> {
    const { root, finished } = this;
    if (root instanceof HclRun) return hclExaminee(await root.root(), stored);
    if (root instanceof ProgramRun && finished) return programExaminee(root, (await finished).outputs);
    throw new Error("The configuration under test has not run.");
  }

  protected override invokeRoot(tree: ModuleTree): ModuleRun {
    this.root = super.invokeRoot(tree);
    return this.root;
  }
}
