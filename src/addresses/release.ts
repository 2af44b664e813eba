/** The same as in package.json. */
export const TUFA_VERSION = "0.1.0";

/** The release of OpenTofu whose language and formats Tufa follows, and which it answers as. */
export const COMPATIBLE_VERSION = "1.11.5";
