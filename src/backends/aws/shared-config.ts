import { loadSharedConfigFiles } from "@smithy/core/config";
import type { Settings } from "../settings.ts";

export type IniSection = Readonly<Record<string, string | undefined>>;

/** The two files that the SDK's own providers are to read. */
export interface FilePair {
  readonly filepath: string;
  readonly configFilepath: string;
}

/** The shared configuration and credentials files, and the profile that is selected in them. */
export class SharedConfig {
  readonly profileName: string;
  readonly profile: IniSection;

  static async load(settings: Settings): Promise<SharedConfig> {
    const filesOf = (name: string, usual: string, ...variables: string[]): string[] =>
      (settings.strings(`${name}s`) ?? [settings.string(name, ...variables) ?? usual]).map((file) =>
        settings.resolve(file),
      );
    const configs = filesOf("shared_config_file", "~/.aws/config", "AWS_SHARED_CONFIG_FILE", "AWS_CONFIG_FILE");
    const credentials = filesOf("shared_credentials_file", "~/.aws/credentials", "AWS_SHARED_CREDENTIALS_FILE");
    // Later files override earlier ones, and credentials files override configuration files.
    const pairs = [
      ...configs.map((configFilepath) => ({ filepath: "", configFilepath })),
      ...credentials.map((filepath) => ({ filepath, configFilepath: "" })),
    ];
    const files = pairs.map(async (pair) => {
      const { configFile, credentialsFile } = await loadSharedConfigFiles({ ...pair, ignoreCache: true });
      return { pair, sections: new Map(Object.entries({ ...configFile, ...credentialsFile })) };
    });
    return new SharedConfig(settings, await Promise.all(files));
  }

  private constructor(
    private readonly settings: Settings,
    private readonly files: readonly { pair: FilePair; sections: ReadonlyMap<string, IniSection> }[],
  ) {
    const named = settings.string("profile", "AWS_PROFILE", "AWS_DEFAULT_PROFILE");
    this.profileName = named ?? "default";
    const profile = this.section(this.profileName);
    // A profile that was asked for is never passed over in favour of another identity.
    if (!profile && settings.string("profile", "AWS_PROFILE")) {
      const source = settings.sourceOf("profile", "AWS_PROFILE");
      throw new Error(`${source} names the profile "${named}", which is in no AWS configuration or credentials file`);
    }
    this.profile = profile ?? {};
  }

  /** A profile by its name, or another section as `services.NAME`. */
  section(name: string): IniSection | undefined {
    const parts = this.files.map(({ sections }) => sections.get(name)).filter((part) => part !== undefined);
    return parts.length > 0 ? Object.assign({}, ...parts) : undefined;
  }

  /** Where a profile gets one of its keys. */
  filesWith(name: string, key: string): FilePair | undefined {
    return this.files.findLast(({ sections }) => sections.get(name)?.[key])?.pair;
  }

  /** An argument, or else its variable, or else the key of the same name in the selected profile. */
  setting(name: string, variable = `AWS_${name.toUpperCase()}`): string | undefined {
    return this.settings.string(name, variable) ?? this.profile[name];
  }

  flag(name: string): boolean {
    return this.settings.bool(name, `AWS_${name.toUpperCase()}`) ?? this.profile[name]?.toLowerCase() === "true";
  }

  /** What applies to a service for which no argument and no variable of its own gives an endpoint. */
  endpointOf(service: string): string | undefined {
    if (this.flag("ignore_configured_endpoint_urls")) return undefined;
    const ofService = this.section(`services.${this.profile.services}`)?.[`${service}.endpoint_url`];
    return this.settings.variable("AWS_ENDPOINT_URL") ?? ofService ?? this.profile.endpoint_url;
  }
}
