import { AsyncResource } from "node:async_hooks";
import { formatModule } from "../../../addresses/resource.ts";
import { error, fail, TufaError, warning } from "../../../diagnostics/diagnostic.ts";
import { formatPlace } from "../../../diagnostics/range.ts";
import { BLOCKED } from "../../../engine/failures.ts";
import { APPLYING, BUILDING, PLANNING } from "../../../engine/purpose.ts";
import { withResolvers } from "../../../support/with-resolvers.ts";
import { impliedFromJsonText, toJson } from "../../../values/json.ts";
import { type Plain, toPlain } from "../../../values/plain.ts";
import { type Dependencies, type Invocation, joinDependencies } from "../../tree/module.ts";
import { describe } from "../describe.ts";
import type { DataSnapshot, Recipe } from "../output.ts";
import type { Declarations } from "./declarations.ts";
import { deferModule } from "./deferral.ts";
import type { ProgramPhase } from "./phase.ts";
import type { Resolver } from "./resolver.ts";

interface Answer {
  /** As JSON. Absent if it was not known. */
  readonly text?: string;
  readonly dependencies: Dependencies;
}

/**
 * Answers `read` for one instance of a program. An apply gets the answers that the plan got, so that the program has
 * again ended before anything is changed.
 */
export class ProgramReads {
  /** What was read, which an apply must register as the plan did. */
  readonly recipes: Recipe[] = [];
  /** Set if a value was not to be had, and the program was left waiting for it. */
  behindUnknown: Dependencies | undefined;
  private readonly stopping = withResolvers();
  /** Resolves if that happens and is no failure. */
  readonly stopped = this.stopping.promise;
  private readonly occurrences = new Map<string, number>();
  private readonly behindEach: Dependencies[] = [];
  private readonly byReader = new Map<string, { readonly count: number; readonly dependencies: Dependencies }>();
  /** The engine's own work must not be taken for the program's. */
  private readonly engineContext = new AsyncResource("tufa");

  constructor(
    private readonly phase: ProgramPhase,
    private readonly invocation: Invocation,
    private readonly resolver: Resolver,
    private readonly declarations: Declarations,
  ) {}

  /** Never rejects, so that no `catch` can make a program go on without what it would have declared. */
  read(given: DataSnapshot, site: Error): Promise<Plain> {
    const late = this.declarations.isClosed ? this.reportLate(site) : undefined;
    return new Promise((resolve) => {
      const begin = async (): Promise<void> => {
        if (late && !this.behindUnknown) throw late;
        const { text, dependencies } = await this.phase.whileProgramWaits(this.answer(given, site));
        if (text === undefined) return this.goWithout(dependencies, site);
        this.behindEach.push(dependencies);
        resolve(toPlain(impliedFromJsonText(text)));
      };
      const onFailure = (cause: unknown): void => {
        this.phase.host.failures.add(cause);
        this.behindUnknown ??= [];
        this.phase.abandon(BLOCKED);
      };
      queueMicrotask(() => this.engineContext.runInAsyncScope(() => begin().catch(onFailure)));
    });
  }

  /** What a resource or module call that is declared now comes after, leaving out whatever comes after it in turn. */
  dependenciesFor(name: () => string): Dependencies {
    if (this.behindEach.length === 0) return [];
    const reader = name();
    const earlier = this.byReader.get(reader) ?? { count: 0, dependencies: [] };
    const isOwn = (dependency: string): boolean => dependency === reader || dependency.startsWith(`${reader}.`);
    const added = this.behindEach.slice(earlier.count).filter((list) => !list.some(isOwn));
    const dependencies = joinDependencies([earlier.dependencies, ...added]);
    this.byReader.set(reader, { count: this.behindEach.length, dependencies });
    return dependencies;
  }

  /** It hides whatever the program would have declared next. */
  private reportLate(site: Error): TufaError {
    const detail = "read works only while run does, and not inside apply.";
    const problem = new TufaError([error("Read too late", detail, this.resolver.place(site))]);
    if (this.declarations.isComplete) this.phase.lateDeclarations?.add(problem);
    return problem;
  }

  private async answer(given: DataSnapshot, site: Error): Promise<Answer> {
    const { notes, purpose } = this.phase.host;
    const key = this.keyOf(given);
    this.recipes.push(...given.parts);
    if (APPLYING.has(purpose)) {
      const noted = notes.get(key);
      if (noted !== undefined) return JSON.parse(noted);
      if (purpose === "apply-destroy") return { dependencies: [] };
      this.refuse(
        "Program differs from its plan",
        "It did not read this value when the plan was made. Plan again.",
        site,
      );
    }
    const { value, dependencies } = await this.resolver.data(given, site);
    if (value.deepMarks !== 0) {
      const detail = "As a plain value it would no longer be hidden. Compute with .apply((value) => ...) instead.";
      this.refuse("Cannot read a sensitive value", detail, site);
    }
    const answer = { text: value.hasUnknown ? undefined : toJson(value), dependencies };
    if (PLANNING.has(purpose)) notes.set(key, JSON.stringify(answer));
    return answer;
  }

  /** Reads that wait side by side may come in another order the next time. */
  private keyOf({ data }: DataSnapshot): string {
    const name = `read ${formatModule(this.invocation.path)} ${describe(data)}`;
    const occurrence = this.occurrences.get(name) ?? 0;
    this.occurrences.set(name, occurrence + 1);
    return `${name} ${occurrence}`;
  }

  private goWithout(dependencies: Dependencies, site: Error): void {
    const { host, tree } = this.phase;
    const origin = dependencies.length > 0 ? ` It comes from ${dependencies.join(", ")}.` : "";
    // A refresh that went on would take the outputs for gone.
    const isNeeded = BUILDING.has(host.purpose) || host.purpose === "plan-refresh";
    if (isNeeded && !tree.selector.followsExcluded(dependencies)) {
      const remedy = "Pass the Output on as an argument instead, or apply in rounds with -allow-deferral.";
      this.behindUnknown ??=
        deferModule(
          host,
          this.invocation,
          dependencies,
          `what it reads at ${formatPlace(this.resolver.place(site))}`,
          true,
        ) ?? this.refuse("Unknown value for read", `This value is not known until the apply.${origin} ${remedy}`, site);
    } else if (PLANNING.has(host.purpose)) {
      const detail = `This value is not known.${origin} What the program declares after it is left out.`;
      host.report(warning("Program was not run to its end", detail, this.resolver.place(site)));
    }
    this.behindUnknown ??= dependencies;
    this.stopping.resolve();
  }

  private refuse(summary: string, detail: string, site: Error): never {
    return fail(summary, detail, this.resolver.place(site));
  }
}
