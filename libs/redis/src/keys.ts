import type { LaneId } from "@afterloop/projection";

/** Where version 1 of the store kept a projection's only lane. It is read, and deleted once it is replaced. */
export const FIRST_FORMAT_SLOT = -1;

/** `pages` is a hash; `projects` and `views` are sets; `dead-letters` is sorted by offset. The scripts rely on this order. */
const PARTS = ["checkpoint", "pages", "projects", "views", "dead-letters"] as const;
export type Part = (typeof PARTS)[number];

/** Only `view` keys are public. */
export class Keys {
  readonly #namespace: string;
  readonly isCluster: boolean;

  constructor(namespace: string, isCluster: boolean) {
    this.#namespace = namespace;
    this.isCluster = isCluster;
  }

  view(project: string, view: string): string {
    return `${this.#namespace}:{${project}}:${view}`;
  }

  part(lane: LaneId, part: Part): string {
    return `${this.#homeOf(lane)}${lane.slot === FIRST_FORMAT_SLOT ? "" : `:${lane.slot}`}:${part}`;
  }

  /** In a Cluster, a hash of the views of a projection's partition. */
  copies(lane: LaneId): string {
    return `${this.#homeOf(lane)}:copies`;
  }

  lane(lane: LaneId): string[] {
    return PARTS.map((part) => this.part(lane, part));
  }

  firstFormatState({ name, partition }: LaneId, project: string): string {
    return this.view(project, `state:${name}:${partition}`);
  }

  /** The braces keep all lanes of a projection's partition on one node. */
  #homeOf({ name, partition }: LaneId): string {
    return `${this.#namespace}:lane:${this.isCluster ? `{${name}:${partition}}` : `${name}:${partition}`}`;
  }
}
