import { compareText, type EventType, messageOf, scrub } from "@afterloop/events";
import { isEntryView, type Projection } from "./contract.js";
import { type Cache, Lane } from "./lane.js";
import type { Ports } from "./ports.js";
import { CONTENTS_PAGE, ProjectState } from "./project-state.js";
import type { DeadLetter, Screened } from "./screen.js";
import type { Change, Checkpoint, StoredLane, ViewId } from "./store.js";
import { allOrNothing } from "./trial.js";

/** Bounds a commit that writes all of some projects' views, and so how long the store is busy with it. */
const PROJECTS_PER_COMMIT = 25;
/** Bounds the checkpoint. A lane with this many is taken to have more. */
export const MAX_BROKEN_VIEWS = 100;

type Entry = Screened["events"][number];

/** Folds one partition into one generation of a projection and, while that is live, writes its views. */
export class ProjectionLane extends Lane<ProjectState> {
  readonly projection: Projection;
  readonly #handles: Set<EventType>;
  readonly #letters = new Map<number, DeadLetter | null>();
  /** Whether each event is tried on copies first. That is slow, so it begins only after a fold has thrown. */
  #isWary = false;
  /** The projects whose views are still to be written, the last first. */
  #unwritten: [project: string, views: string[]][] | undefined;

  constructor(projection: Projection, stored: StoredLane, ports: Ports, cache?: Cache) {
    super(stored, ports, cache);
    this.projection = { ...projection, settings: stored.checkpoint.settings };
    this.#handles = new Set(projection.handles);
  }

  /** False if a fold threw and left the state half changed. The lane is then back at its last commit, and gets past it next time. */
  async fold({ letters, closed }: Screened, byProject: Map<string, Entry[]>): Promise<boolean> {
    const isHandled = (type: EventType): boolean => this.#handles.has(type);
    const own = new Map<string, Entry[]>();
    for (const [project, all] of byProject) {
      const entries = all.filter(
        ({ event, offset, earlier }) =>
          offset >= this.offset && isHandled(event.type) && !earlier?.some(isHandled),
      );
      if (entries.length > 0) own.set(project, entries);
    }
    await this.#open(own.keys());
    for (const [project, entries] of own) {
      const state = this.inHand.get(project) as ProjectState;
      for (const entry of entries) {
        if (this.#apply(state, entry)) continue;
        this.rewind();
        this.#isWary = true;
        return false;
      }
    }
    for (const { letter, type } of letters)
      if (letter.offset >= this.offset && (!type || isHandled(type)))
        this.#letters.set(letter.offset, letter);
    for (const offset of closed) this.#letters.set(offset, null);
    return true;
  }

  async commit(notes: Partial<Checkpoint> = {}): Promise<void> {
    const { checkpoint, live, name, partition } = this.stored;
    const records = this.offset - checkpoint.offset;
    if (records === 0 && this.inHand.size === 0 && !("writtenUpTo" in notes)) return;
    const writesViews = live && { ...checkpoint, ...notes }.writtenUpTo !== "";
    const { views, brokenViews } = this.#render(writesViews);
    const letters = [...this.#letters];
    this.#letters.clear();
    this.#isWary = false;

    const began = performance.now();
    const deadLetters = new Map(
      letters.map(([offset, letter]) => [offset, letter && JSON.stringify(letter)]),
    );
    await this.save({ views, deadLetters }, { ...notes, brokenViews });
    this.ports.onCommit?.(name, records, performance.now() - began);
    if (views.length > 0) this.ports.onViews?.(views);
    const open = letters.flatMap(([, letter]) => letter ?? []);
    if (open.length > 0)
      this.ports.logger.warn(
        { projection: name, partition, count: open.length, first: open[0] },
        "records dead-lettered",
      );
  }

  /** Takes the views over. None is written until `writeViews`, which must wait until the lane has passed its rival. */
  claim(startedAt: number): Promise<void> {
    return this.save({ claims: true }, { claimedAt: startedAt, writtenUpTo: "" });
  }

  /** Commits, with all the views of the next few projects. Those that only another generation has are deleted. */
  async writeViews(): Promise<void> {
    this.#unwritten ??= await this.#listUnwritten();
    const next = this.#unwritten.splice(-PROJECTS_PER_COMMIT);
    await this.#open(next.map(([project]) => project));
    for (const [project, inherited] of next) {
      const state = this.inHand.get(project) as ProjectState;
      const { views, entryViews } = this.projection;
      const ofEntries = entryViews ? state.keys().filter((key) => isEntryView(this.projection, key)) : [];
      for (const view of [...views, ...ofEntries, ...inherited]) state.touch(view);
    }
    await this.commit({ writtenUpTo: this.#unwritten.length > 0 ? next[0]?.[0] : undefined });
  }

  /** Renders these again, from the state. */
  async restore(views: ViewId[]): Promise<void> {
    await this.#open(new Set(views.map(({ project }) => project)));
    for (const { project, view } of views) this.inHand.get(project)?.touch(view);
    await this.commit();
  }

  override rewind(stored = this.stored): void {
    super.rewind(stored);
    this.#letters.clear();
    this.#unwritten = undefined;
  }

  async #open(projects: Iterable<string>): Promise<void> {
    const cold = this.take(projects);
    const loaded = await this.load(cold.map((project) => [project, [CONTENTS_PAGE]]));
    const contents = loaded.map(([page]) => page ?? null);
    const pages = await this.load(
      cold.map((project, row) => [project, ProjectState.pagesListedIn(contents[row] ?? null)]),
    );
    cold.forEach((project, row) => {
      this.inHand.set(project, new ProjectState(contents[row] ?? null, pages[row] ?? []));
    });
  }

  #apply(state: ProjectState, { event, offset }: Entry): boolean {
    const { projection } = this;
    const { name, topic, settings } = projection;
    if (projection.until !== undefined && event.time > projection.until) return true;
    state.advanceTo(event.time);
    try {
      if (this.#isWary) allOrNothing(state, (trial) => projection.apply(trial, event, settings));
      else projection.apply(state, event, settings);
    } catch (error) {
      if (!this.#isWary) return false;
      const place = { topic, partition: this.stored.partition, offset };
      const detail = `${name}: ${scrub(messageOf(error))}`;
      this.#letters.set(offset, { ...place, project: event.project, reason: "fold_failed", detail });
    }
    const expired = state.sweep();
    if (expired?.length) {
      const ofEntries = expired.filter((key) => isEntryView(projection, key));
      for (const view of [...projection.views, ...ofEntries]) state.touch(view);
    }
    return true;
  }

  #render(isWanted: boolean): { views: NonNullable<Change["views"]> } & Pick<Checkpoint, "brokenViews"> {
    const { projection } = this;
    const { name, settings, entryViews } = projection;
    const views: Change["views"] = [];
    const known = this.stored.checkpoint.brokenViews ?? [];
    const broken = known.filter(({ project, view }) => !this.inHand.get(project)?.touched.has(view));
    for (const [project, state] of this.inHand) {
      for (const view of isWanted ? state.touched : []) {
        try {
          const json = JSON.stringify(projection.render(state, view, settings)) ?? null;
          const ttlMs = isEntryView(projection, view) ? entryViews?.ttlMs(settings) : undefined;
          views.push({ project, view, json, ttlMs });
        } catch (error) {
          const fault = { project, view, detail: scrub(messageOf(error)).slice(0, 200) };
          if (broken.length >= MAX_BROKEN_VIEWS) continue;
          broken.push(fault);
          if (!known.some((one) => one.project === project && one.view === view))
            this.ports.logger.error({ projection: name, ...fault }, "a view cannot be rendered");
        }
      }
      state.touched.clear();
    }
    return { views, brokenViews: broken.length > 0 ? broken : undefined };
  }

  async #listUnwritten(): Promise<[string, string[]][]> {
    const { store } = this.ports;
    const { name, partition, checkpoint } = this.stored;
    const own = [...(await store.projects(this.stored)), ...this.inHand.keys()];
    const projects = new Map(own.map((project): [string, string[]] => [project, []]));
    for (const lane of await store.lanes([name], partition)) {
      for (const { project, view } of await store.views(lane)) {
        if (!projects.has(project)) projects.set(project, []);
        projects.get(project)?.push(view);
      }
    }
    return [...projects]
      .filter(([project]) => compareText(project, checkpoint.writtenUpTo ?? "") > 0)
      .sort(([a], [b]) => compareText(b, a));
  }
}
