declare module "fs-native-extensions" {
  /** Takes an exclusive lock on a range or else the whole file, held until the descriptor closes. False if it is taken. */
  export function tryLock(descriptor: number, offset?: number, length?: number): boolean;
  export function waitForLock(descriptor: number): Promise<void>;
}
