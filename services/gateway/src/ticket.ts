// What one request may use of a server that many tokens share.
import { giveWay } from "@afterloop/events";
import { HttpError } from "./http-error.js";
import { Lines } from "./lines.js";
import { Shares } from "./shares.js";

/** Of the whole server. One token gets half of each at most. */
const CAPACITY = {
  /** For bodies, what they inflate and parse to, and answers that the client has yet to read. */
  bytes: 256 * 1024 * 1024,
  /** Of each kind, waiting or running. */
  requests: 512,
  /** Of each kind of long request. */
  running: 6,
};

/** A body or an answer up to this size takes little time, and its memory is bounded by the number of requests. */
export const SMALL_BYTES = 16 * 1024;

/** Each kind has room of its own, so that a team's import or dashboard does not hold up the same token's agents. */
export type Kind = "reads by agents" | "writes" | "queries" | "large uploads";

/** What all tickets draw on. */
export class Capacity {
  readonly bytes = new Shares(CAPACITY.bytes);
  readonly kinds: Record<Kind, { requests: Shares; running?: Shares }> = {
    "reads by agents": { requests: new Shares(CAPACITY.requests) },
    writes: { requests: new Shares(CAPACITY.requests) },
    queries: { requests: new Shares(CAPACITY.requests), running: new Shares(CAPACITY.running) },
    "large uploads": { requests: new Shares(CAPACITY.requests), running: new Shares(CAPACITY.running) },
  };
  /** The bodies that are still arriving, the oldest first, each with the function that refuses it. */
  readonly arriving = new Map<Ticket, (reason: Error) => void>();
  readonly lines = new Lines();
}

/** All that a request holds. It is given back once the work has ended and the answer is sent or the client gone. */
export class Ticket {
  /** Until the token is known, and for a route that needs none, all callers count as one. */
  holder = "";
  /** As inflated. While the body arrives, the most that it may come to. */
  bodyBytes = 0;
  isClosed = false;
  readonly #capacity: Capacity;
  #bytes = 0;
  #requests: Shares | undefined;
  #running: Shares | undefined;
  #isWorking = false;

  constructor(capacity: Capacity) {
    this.#capacity = capacity;
  }

  /** Counts memory against the token. Throws 429. */
  hold(bytes: number): void {
    if (this.isClosed && !this.#isWorking) throw clientGone();
    while (!this.#capacity.bytes.take(this.holder, bytes)) {
      if (!this.#stopLargerBody()) throw outOfMemory();
    }
    this.#bytes += bytes;
  }

  /** Waits for the body. `stop` is called if it must make room for another. */
  async whileArriving(arrival: Promise<void>, stop: (reason: Error) => void): Promise<void> {
    this.#capacity.arriving.set(this, stop);
    try {
      await arrival;
    } catch (error) {
      this.#giveBackBytes();
      throw error;
    } finally {
      this.#capacity.arriving.delete(this);
    }
  }

  /** Does the work in its turn, unless the client has gone by then. Rejects with 429. */
  async run<Result>(kind: Kind, work: () => Promise<Result>): Promise<Result> {
    const { requests, running } = this.#capacity.kinds[kind];
    if (!requests.take(this.holder))
      throw new HttpError(429, `this token has its share of ${kind} under way; try again`);
    this.#requests = requests;
    this.#isWorking = true;
    try {
      if (running) {
        await running.takeInTurn(this.holder);
        this.#running = running;
        await giveWay();
      } else {
        await this.#capacity.lines.wait(`${kind} ${this.holder}`, { isUrgent: kind === "reads by agents" });
      }
      // A write is done even so: a client may hang up without waiting for the answer.
      if (this.isClosed && kind === "queries") throw clientGone();
      return await work();
    } finally {
      this.endWork();
    }
  }

  /** The answer is ready, so another request may run. */
  endWork(): void {
    this.#running?.giveBack(this.holder);
    this.#running = undefined;
    this.#isWorking = false;
    if (this.isClosed) this.close();
  }

  /** Frees the request's share once it is answered or its client has gone, but not while its work still runs. */
  close(): void {
    this.isClosed = true;
    if (this.#isWorking) return;
    this.#giveBackBytes();
    this.#requests?.giveBack(this.holder);
    this.#requests = undefined;
  }

  #giveBackBytes(): void {
    if (this.#bytes > 0) this.#capacity.bytes.giveBack(this.holder, this.#bytes);
    this.#bytes = 0;
  }

  /** So that bodies which never end cannot lock out the others who have the same token, or none. */
  #stopLargerBody(): boolean {
    for (const [other, stop] of this.#capacity.arriving) {
      if (other.holder !== this.holder || other.#bytes === 0 || other.bodyBytes <= this.bodyBytes) continue;
      stop(outOfMemory());
      other.#giveBackBytes();
      return true;
    }
    return false;
  }
}

/** No one reads it. The status is for the metrics, and is the one that nginx uses. */
function clientGone(): HttpError {
  return new HttpError(499, "the client has gone");
}

function outOfMemory(): HttpError {
  return new HttpError(429, "this token's requests hold their share of the server's memory; try again");
}
