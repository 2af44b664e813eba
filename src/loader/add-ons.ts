/** The add-ons of Tufa's own dependencies. */
const OWN_ADD_ONS = /[\\/](fs-native-extensions|ssh2|cpu-features)[\\/]/;

/** Gives a function that says whether users' code has loaded a native add-on. The process must be Tufa's own. */
export function watchAddOns(): () => boolean {
  let hasAddOn = false;
  const { dlopen } = process;
  process.dlopen = (...args) => {
    dlopen(...args);
    const [, file] = args;
    hasAddOn ||= !OWN_ADD_ONS.test(file);
  };
  return () => hasAddOn;
}
