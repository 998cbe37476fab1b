import { messageOf, scrub } from "@afterloop/events";
import { isEntryView, type Projection, type ReadableState } from "./contract.js";
import type { Change, Checkpoint, ViewId } from "./store.js";

/** Bounds the checkpoint. A lane with this many is taken to have more. */
export const MAX_BROKEN_VIEWS = 100;

type Broken = NonNullable<Checkpoint["brokenViews"]>;

const isSame = (a: ViewId, b: ViewId): boolean => a.project === b.project && a.view === b.view;

/** The views of one commit. A render that throws costs only its own view. */
export class Rendering {
  readonly views: NonNullable<Change["views"]> = [];
  readonly #projection: Projection;
  readonly #before: Broken;
  #broken: Broken;

  constructor(projection: Projection, { brokenViews = [] }: Checkpoint) {
    this.#projection = projection;
    this.#before = brokenViews;
    this.#broken = brokenViews;
  }

  get brokenViews(): Broken | undefined {
    return this.#broken.length > 0 ? this.#broken : undefined;
  }

  get newlyBroken(): Broken {
    return this.#broken.filter((one) => !this.#before.some((known) => isSame(known, one)));
  }

  add(state: ReadableState, id: ViewId): void {
    const projection = this.#projection;
    const { settings, entryViews } = projection;
    if (this.#broken.length > 0) this.#broken = this.#broken.filter((one) => !isSame(one, id));
    try {
      const json = JSON.stringify(projection.render(state, id.view, settings)) ?? null;
      const ttlMs = isEntryView(projection, id.view) ? entryViews?.ttlMs(settings) : undefined;
      this.views.push({ project: id.project, view: id.view, json, ttlMs });
    } catch (error) {
      const fault = { ...id, detail: scrub(messageOf(error)).slice(0, 200) };
      this.#broken = [...this.#broken, fault].slice(0, MAX_BROKEN_VIEWS);
    }
  }
}
