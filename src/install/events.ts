/** What installation reports as it goes. Providers are named by their full source; addresses hold no secrets. */
export type InstallEvent =
  | { readonly type: "install_stage"; readonly stage: "backend" | "modules" | "module_upgrades" | "providers" }
  | { readonly type: "backend_message"; readonly text: string }
  | { readonly type: "module_copying"; readonly source: string }
  | { readonly type: "module_downloading"; readonly module: string; readonly source: string; readonly version?: string }
  | { readonly type: "module_installed"; readonly module: string; readonly dir: string }
  | { readonly type: "provider_built_in"; readonly source: string }
  | { readonly type: "provider_finding"; readonly source: string; readonly constraints: string }
  | { readonly type: "provider_locked"; readonly source: string }
  | ({ readonly type: "provider_reused"; readonly from: "directory" | "cache" } & ProviderRelease)
  | ({ readonly type: "provider_fetching"; readonly platform: string } & ProviderRelease)
  | ({ readonly type: "provider_fetched"; readonly platform: string; readonly trust: string } & ProviderRelease)
  | { readonly type: "download_progress"; readonly name: string; readonly received: number; readonly total?: number }
  | { readonly type: "download_ended"; readonly name: string };

export interface ProviderRelease {
  readonly source: string;
  readonly version: string;
}
