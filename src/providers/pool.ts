import { hasErrors } from "../diagnostics/diagnostic.ts";
import { cached } from "../support/memoize.ts";
import { identical } from "../values/equality.ts";
import type { Value } from "../values/value.ts";
import type { Answer, Provider, ProviderPackage, ProviderRequest, ResolvePackage } from "./provider.ts";
import { requestIdentity } from "./request-name.ts";
import type { ProviderSchema } from "./schema.ts";

/** What a provider fetched while being configured, such as a short-lived token, is taken to be good for this long. */
const REUSE_MS = 10_000;

interface Program {
  readonly request: ProviderRequest;
  readonly package: Promise<ProviderPackage>;
  /** Serves validation and functions, and then the first configuration that asks. */
  first?: Promise<Provider>;
  firstIsTaken?: boolean;
  /** Started ahead, for further configurations. */
  readonly spares: Promise<Provider>[];
  /** The configurations that it has accepted. The AWS provider checks its whole schema each time it is asked. */
  readonly accepted: Accepted[];
}

interface Accepted {
  readonly config: Value;
  readonly answer: Answer;
}

export interface PackageChecksum {
  readonly request: ProviderRequest;
  readonly checksum: string | undefined;
}

export interface Configured extends Answer {
  readonly provider: Provider;
}

interface Configuration {
  readonly program: Program;
  readonly config: Value;
  readonly configured: Promise<Configured>;
  readonly expires: number;
}

/** The provider processes of one command: one for each configuration, shared by its phases where that is safe. */
export class ProviderPool {
  private readonly programs = new Map<string, Program>();
  private readonly configurations = new Map<string, Configuration>();
  private readonly started: Promise<Provider>[] = [];

  constructor(
    private readonly resolve: ResolvePackage,
    private readonly allowDeferral = false,
  ) {}

  async schema(request: ProviderRequest): Promise<ProviderSchema> {
    return (await this.program(request).package).schema();
  }

  /** A provider for calls that need no configuration. */
  any(request: ProviderRequest): Promise<Provider> {
    const program = this.program(request);
    program.first ??= this.start(program);
    return program.first;
  }

  /** Starts a provider for so many configurations. A failure is reported to whoever then asks for it. */
  warm(request: ProviderRequest, configurations = 1): void {
    this.any(request).catch(() => undefined);
    const program = this.program(request);
    while (!program.firstIsTaken && program.spares.length < configurations - 1) {
      const spare = this.start(program);
      spare.catch(() => undefined);
      program.spares.push(spare);
    }
  }

  /** Has a provider check a configuration, without configuring it. */
  async validate(request: ProviderRequest, config: Value): Promise<Answer> {
    const answer = await (await this.any(request)).validateConfig(config);
    if (!hasErrors(answer.diagnostics)) this.program(request).accepted.push({ config, answer });
    return answer;
  }

  /**
   * A provider can be configured only once. One that had the same configuration in an earlier phase is used again,
   * if it is seconds old, and unless the world that it looked at while being configured `mayHaveChanged`.
   */
  configure(name: string, request: ProviderRequest, config: Value, mayHaveChanged: boolean): Promise<Configured> {
    const program = this.program(request);
    const earlier = this.configurations.get(name);
    const isFresh = earlier?.program === program && !mayHaveChanged && Date.now() < earlier.expires;
    if (isFresh && identical(earlier.config, config)) return earlier.configured;

    const started = program.firstIsTaken ? (program.spares.shift() ?? this.start(program)) : this.any(request);
    program.firstIsTaken = true;
    const accepted = mayHaveChanged ? undefined : program.accepted.find((each) => identical(each.config, config));
    const configured = started.then((provider) =>
      validateAndConfigure(provider, config, this.allowDeferral, accepted?.answer),
    );
    this.configurations.set(name, { program, config, configured, expires: Date.now() + REUSE_MS });
    return configured;
  }

  /** Has the next phase configure new processes, as it must once the user has been kept waiting at a prompt. */
  expire(): void {
    this.configurations.clear();
  }

  /** Every program that was asked for, with the checksum of its package. */
  checksums(): Promise<PackageChecksum[]> {
    const programs = [...this.programs.values()];
    const checksumOf = async (program: Program) => (await program.package).checksum();
    return Promise.all(programs.map(async (each) => ({ request: each.request, checksum: await checksumOf(each) })));
  }

  async stop(): Promise<void> {
    await Promise.allSettled(this.started.map(async (started) => (await started).stop()));
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.started.splice(0).map(async (started) => (await started).close()));
  }

  private program(request: ProviderRequest): Program {
    const key = requestIdentity(request);
    return cached(this.programs, key, () => ({ request, package: this.resolve(request), spares: [], accepted: [] }));
  }

  private start(program: Program): Promise<Provider> {
    const started = program.package.then((installed) => installed.start());
    this.started.push(started);
    return started;
  }
}

async function validateAndConfigure(
  provider: Provider,
  config: Value,
  allowDeferral: boolean,
  verdict?: Answer,
): Promise<Configured> {
  const { diagnostics } = verdict ?? (await provider.validateConfig(config));
  if (hasErrors(diagnostics)) return { provider, diagnostics };
  return { provider, diagnostics: [...diagnostics, ...(await provider.configure(config, allowDeferral)).diagnostics] };
}
