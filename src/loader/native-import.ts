/** Code that comes from V8's cache cannot use `import()`, so the build keeps this one function out of the bundle. */
export function nativeImport<Exports>(url: string): Promise<Exports> {
  return import(url);
}
