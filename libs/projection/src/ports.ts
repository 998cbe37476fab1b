import type { Log } from "./log.js";
import type { Store } from "./store.js";

export interface Logger {
  debug(fields: object, message: string): void;
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

export interface Ports {
  log: Log;
  store: Store;
  logger: Logger;
  onCommit?(projection: string, records: number, ms: number): void;
}
