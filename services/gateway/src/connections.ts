import type { Socket } from "node:net";

export const MAX_CONNECTIONS = 2048;

/**
 * Knows whose each connection is. When there are too many, the caller with the most loses the one that it has
 * used least lately. Refusing the newest would let one caller lock all others out.
 */
export class Connections {
  readonly #holders = new Map<Socket, string>();
  /** Each set is in the order of use. */
  readonly #byHolder = new Map<string, Set<Socket>>();

  /** Call it when a connection opens, and at each of its requests. */
  noteUse(socket: Socket, holder: string): void {
    if (socket.destroyed) return;
    if (this.#holders.has(socket)) this.#forget(socket);
    else socket.once("close", () => this.#forget(socket));
    this.#holders.set(socket, holder);
    this.#byHolder.set(holder, (this.#byHolder.get(holder) ?? new Set<Socket>()).add(socket));
    if (this.#holders.size <= MAX_CONNECTIONS) return;
    const [oldest] = [...this.#byHolder.values()].reduce((most, own) => (own.size > most.size ? own : most));
    if (oldest) this.#forget(oldest.destroy());
  }

  #forget(socket: Socket): void {
    const holder = this.#holders.get(socket);
    if (holder === undefined) return;
    this.#holders.delete(socket);
    this.#byHolder.get(holder)?.delete(socket);
    if (this.#byHolder.get(holder)?.size === 0) this.#byHolder.delete(holder);
  }
}
