import type { LaneId } from "@afterloop/projection";

/** Where version 1 of the store kept a projection's only lane. It is read, and deleted once it is replaced. */
export const FIRST_FORMAT_SLOT = -1;

/** `pages` is a hash; `projects` and `views` are sets; `dead-letters` is sorted by offset. The scripts rely on this order. */
const PARTS = ["checkpoint", "pages", "projects", "views", "dead-letters"] as const;
export type Part = (typeof PARTS)[number];

/** Only `view` keys are public. */
export class Keys {
  readonly #namespace: string;

  constructor(namespace: string) {
    this.#namespace = namespace;
  }

  view(project: string, view: string): string {
    return `${this.#namespace}:{${project}}:${view}`;
  }

  part({ name, partition, slot }: LaneId, part: Part): string {
    return `${this.#namespace}:lane:${name}:${partition}${slot === FIRST_FORMAT_SLOT ? "" : `:${slot}`}:${part}`;
  }

  lane(lane: LaneId): string[] {
    return PARTS.map((part) => this.part(lane, part));
  }

  firstFormatState({ name, partition }: LaneId, project: string): string {
    return this.view(project, `state:${name}:${partition}`);
  }
}
