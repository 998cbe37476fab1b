import type { LaneId } from "@afterloop/projection";

/** Only `view` keys are public. */
export class Keys {
  readonly #namespace: string;

  constructor(namespace: string) {
    this.#namespace = namespace;
  }

  view(project: string, view: string): string {
    return `${this.#namespace}:{${project}}:${view}`;
  }

  /** A hash of one project's entries. */
  state(lane: LaneId, project: string): string {
    return this.view(project, `state:${lane.projection}:${lane.partition}`);
  }

  /** `projects` and `views` are sets that say what a rebuild must replace; `dead-letters` is sorted by offset. */
  lane(
    { projection, partition }: LaneId,
    part: "checkpoint" | "projects" | "views" | "dead-letters",
  ): string {
    return `${this.#namespace}:lane:${projection}:${partition}:${part}`;
  }
}
