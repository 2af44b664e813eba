declare module "fs-native-extensions" {
  /** Takes an exclusive lock on the whole file, held until the descriptor closes. False if somebody else has it. */
  export function tryLock(descriptor: number): boolean;
  export function waitForLock(descriptor: number): Promise<void>;
}
