import { messageOf, type Topic } from "@afterloop/events";
import { type Crew, Engine, type Ports, type Projection, withDeadline } from "@afterloop/projection";
import { LRUCache } from "lru-cache";
import type { Backend } from "./backend.js";
import { LocalFold } from "./local-fold.js";

const REMEMBERED_VIEWS = 1000;

export interface ViewRequest<Value> {
  /** Names the warning, as in `lessons.unavailable`. */
  feature: string;
  project: string;
  projection: Projection;
  view: string;
  /** Throws on a view that cannot be trusted. */
  parse(json: string): Value;
}

/** Reads views for an agent: within a deadline, and without ever rejecting. */
export class Views {
  readonly #backend: Backend;
  readonly #foldBudgetMs: number;
  readonly #folds = new Map<Projection, LocalFold>();
  readonly #urgent: readonly Projection[];
  #crew: Crew | undefined;
  readonly #lastGood = new LRUCache<string, { json: string; value: unknown }>({ max: REMEMBERED_VIEWS });
  readonly #failing = new Set<string>();
  readonly #stop = new AbortController();

  /** On the embedded backend a read first folds new events, for at most `foldBudgetMs`. The `urgent` projections of a topic are folded together, after each publish too. */
  constructor(backend: Backend, foldBudgetMs: number, urgent: readonly Projection[]) {
    this.#urgent = urgent;
    this.#backend = backend;
    this.#foldBudgetMs = backend.kind === "embedded" ? foldBudgetMs : 0;
  }

  /** On a failure, gives the last good value or undefined, and warns once until a read works again. */
  async read<Value>(request: ViewRequest<Value>): Promise<Value | undefined> {
    const { store, settings } = this.#backend;
    const { feature, project, view } = request;
    const slot = `${project}}${view}`;
    const foldFailure = this.#foldBudgetMs > 0 ? await this.#fold(request.projection) : undefined;
    try {
      const json = await withDeadline(store.view(project, view), settings.readDeadlineMs, () => {
        throw new Error(`no answer within ${settings.readDeadlineMs} ms`);
      });
      if (json === undefined) this.#lastGood.delete(slot);
      else if (this.#lastGood.get(slot)?.json !== json)
        this.#lastGood.set(slot, { json, value: request.parse(json) });
      if (foldFailure === undefined) this.#failing.delete(feature);
      else this.#warnOnce(request, foldFailure);
    } catch (error) {
      this.#warnOnce(request, error);
    }
    return this.#lastGood.get(slot)?.value as Value | undefined;
  }

  /** Folds what was just published, so that no backlog builds up for the next reader. */
  async refresh(topics: Set<Topic>): Promise<void> {
    if (this.#foldBudgetMs === 0) return;
    await Promise.all(
      this.#urgent.filter(({ topic }) => topics.has(topic)).map((projection) => this.#fold(projection)),
    );
  }

  close(): void {
    this.#stop.abort();
  }

  /** Resolves to the failure, if any. A fold that outlasts its budget goes on in the background. */
  async #fold(projection: Projection): Promise<unknown> {
    try {
      const ports = await this.#backend.ports();
      const fold = this.#folds.get(projection) ?? this.#startFold(projection, ports);
      return await withDeadline(fold.catchUp(), this.#foldBudgetMs, () => undefined);
    } catch (error) {
      return error;
    }
  }

  /** A backlog goes to another thread, since this one is the agent's. */
  #startFold(projection: Projection, ports: Ports): LocalFold {
    const isUrgent = this.#urgent.includes(projection);
    const group = isUrgent ? this.#urgent.filter(({ topic }) => topic === projection.topic) : [projection];
    this.#crew ??= this.#backend.crew({ joinsIn: false });
    const fold = new LocalFold(new Engine(group, ports, { crew: this.#crew }), this.#stop.signal);
    for (const member of group) this.#folds.set(member, fold);
    return fold;
  }

  #warnOnce({ feature, project }: ViewRequest<unknown>, error: unknown): void {
    if (this.#failing.has(feature)) return;
    this.#failing.add(feature);
    this.#backend.logger.warn({ project, reason: messageOf(error) }, `${feature}.unavailable`);
  }
}
