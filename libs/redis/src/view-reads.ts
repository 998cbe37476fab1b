import type { Connection } from "./connection.js";

/** Reads of one project's keys that begin together, as those for a prompt do, share one command. */
export class ViewReads {
  readonly #connection: Connection;
  #open: { project: string; keys: string[]; values: Promise<(string | null)[]> } | undefined;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  async get(project: string, key: string): Promise<string | undefined> {
    if (this.#open?.project !== project) {
      const keys: string[] = [];
      const values = Promise.resolve().then(() => {
        if (this.#open?.keys === keys) this.#open = undefined;
        return this.#connection.use((redis) =>
          redis.mget(keys).catch((error) => {
            // A reader's ACL may allow GET alone.
            if (!error.message.startsWith("NOPERM")) throw error;
            return Promise.all(keys.map((one) => redis.get(one)));
          }),
        );
      });
      this.#open = { project, keys, values };
    }
    const index = this.#open.keys.push(key) - 1;
    return (await this.#open.values)[index] ?? undefined;
  }
}
