// Calls a program's `run`, and checks what it has declared and returned.
import { AsyncLocalStorage } from "node:async_hooks";
import { formatTarget } from "../../../addresses/target.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import { covers } from "../../../engine/selection.ts";
import { isIdentifier } from "../../../hcl/characters.ts";
import { DefinitionReader } from "../../../loader/definition-reader.ts";
import { toPlain } from "../../../values/plain.ts";
import { recipeOf } from "../output.ts";
import type { ModuleCalls } from "./calls.ts";
import { releaseClosures } from "./closures.ts";
import { anythingIn, type DeclarationScope } from "./declarations.ts";
import { Handles } from "./handles.ts";
import { languageFunctions } from "./language-functions.ts";
import type { ModuleProviders } from "./module-providers.ts";
import { declaredMoves } from "./moves.ts";
import type { ProgramInstance } from "./program-instance.ts";
import type { ProgramResources } from "./resources.ts";
import { foreseeingSecrets } from "./secret-flows.ts";

interface ProgramParts {
  readonly instance: ProgramInstance;
  readonly providers: ModuleProviders;
  readonly resources: ProgramResources;
  readonly calls: ModuleCalls;
}

/** False if it cannot run, for want of a variable's value. */
export async function executeProgram(parts: ProgramParts): Promise<boolean> {
  const { instance, providers } = parts;
  const { declarations, resolver, phase, fingerprints } = instance;
  const inputs = await instance.inputs();
  if (!inputs) return false;
  providers.addDefaults();
  // Even a run that fails has its moves looked at: a value may be unknown only because its object has yet to move.
  phase.tree.moves.push((state) => declaredMoves(declarations, state, (site) => resolver.place(site)));
  await foreseeingSecrets(instance, () => declare(parts, inputs.vars));
  checkRemoved(instance);
  if (phase.host.purpose === "plan") fingerprints.noteRun(declarations);
  if (phase.host.purpose === "apply") await fingerprints.compareRun(declarations);
  return true;
}

async function declare(parts: ProgramParts, vars: object): Promise<void> {
  const { instance } = parts;
  const { declarations, resolver, reads } = instance;
  const components = new AsyncLocalStorage<DeclarationScope>();
  try {
    const returned = await resolver.user("Program failed", undefined, () => {
      const result = callRun(parts, vars, components);
      return result instanceof Promise ? Promise.race([result, reads.stopped]) : result;
    });
    await resolver.user("Program failed", undefined, () => readOutputs(instance, returned));
    // What a program declares while it is left waiting is a matter of timing.
    declarations.isComplete = !reads.behindUnknown;
  } finally {
    declarations.isClosed = true;
    components.disable();
  }
}

function callRun(parts: ProgramParts, vars: object, components: AsyncLocalStorage<DeclarationScope>): unknown {
  const { instance, providers, resources, calls } = parts;
  const { phase, program, invocation } = instance;
  const handles = new Handles(instance, providers, resources, calls, components);
  phase.leftovers.add({
    program,
    handles: new WeakRef(handles),
    hasEnded: () => !instance.reads.behindUnknown,
    releaseClosures: (isEnd) => releaseClosures(instance, providers, isEnd),
  });
  const workspace = { root: "terraform", steps: ["workspace"], syntax: [], range: program.range };
  let functions: object | undefined;
  return program.run({
    ...handles.members(),
    vars,
    dir: phase.tree.options.dir,
    env: phase.tree.options.env,
    workspace: toPlain(invocation.node.staticScope.lookup(workspace).value),
    get functions() {
      functions ??= languageFunctions(instance);
      return functions;
    },
  });
}

function checkRemoved({ declarations, resolver }: ProgramInstance): void {
  const { resources, calls, components, removed } = declarations;
  for (const { target, site } of removed) {
    const isDeclared = target.resource
      ? resources.some(({ address }) => covers(target, address))
      : [...calls, ...components].some(({ path }) => covers(target, anythingIn(path)));
    if (!isDeclared) continue;
    const detail = `${formatTarget(target)} is still declared. Remove its declaration, or this line.`;
    fail("Removed object is still declared", detail, resolver.place(site));
  }
}

function readOutputs({ program, variables, declarations }: ProgramInstance, returned: unknown): void {
  const outputs = new DefinitionReader(program.file, "what run returns", returned ?? {}, { noun: "module" });
  // The body of a generator has not run at all, so all that it declares would look unwanted.
  const isIterable = (): boolean => Symbol.iterator in Object(returned) || Symbol.asyncIterator in Object(returned);
  if (recipeOf(returned) || isIterable()) outputs.refuse("must be an object of outputs, such as { id: thing.id }");
  for (const name of outputs.names()) {
    if (!isIdentifier(name)) outputs.refuse(`has ${JSON.stringify(name)}, which cannot be the name of an output`);
    declarations.outputs.set(name, variables.snapshot(outputs.get(name)));
  }
}
