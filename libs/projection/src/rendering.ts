import { messageOf, scrub } from "@afterloop/events";
import { isEntryView, type Projection, type ReadableState, settingsFor } from "./contract.js";
import type { Change, Checkpoint, ViewId } from "./store.js";

/** Bounds the checkpoint. A lane with this many is taken to have more. */
export const MAX_BROKEN_VIEWS = 100;

type Broken = NonNullable<Checkpoint["brokenViews"]>;

export const isSame = (a: ViewId, b: ViewId): boolean => a.project === b.project && a.view === b.view;

export type Rendered = NonNullable<Change["views"]>[number] | Broken[number];

/** A render that throws costs only its own view. */
export function render(projection: Projection, state: ReadableState, { project, view }: ViewId): Rendered {
  const { entryViews } = projection;
  const settings = settingsFor(projection, project);
  try {
    const json = JSON.stringify(projection.render(state, view, settings)) ?? null;
    return {
      project,
      view,
      json,
      ttlMs: isEntryView(projection, view) ? entryViews?.ttlMs(settings) : undefined,
    };
  } catch (error) {
    return { project, view, detail: scrub(messageOf(error)).slice(0, 200) };
  }
}

/** The views of one commit. */
export class Rendering {
  readonly views: NonNullable<Change["views"]> = [];
  readonly #before: Broken;
  #broken: Broken;

  constructor({ brokenViews = [] }: Checkpoint) {
    this.#before = brokenViews;
    this.#broken = brokenViews;
  }

  get brokenViews(): Broken | undefined {
    return this.#broken.length > 0 ? this.#broken : undefined;
  }

  get newlyBroken(): Broken {
    return this.#broken.filter((one) => !this.#before.some((known) => isSame(known, one)));
  }

  add(rendered: Rendered): void {
    if (this.#broken.length > 0) this.#broken = this.#broken.filter((one) => !isSame(one, rendered));
    if ("json" in rendered) this.views.push(rendered);
    else this.#broken = [...this.#broken, rendered].slice(0, MAX_BROKEN_VIEWS);
  }
}
