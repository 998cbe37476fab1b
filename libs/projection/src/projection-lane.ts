import { compareText, type EventType, giveWay, messageOf, scrub, shouldGiveWay } from "@afterloop/events";
import { isEntryView, type Projection, settingsFor, withSettingsOf } from "./contract.js";
import type { DeadLetter, Decoded } from "./decode.js";
import { type Cache, Lane } from "./lane.js";
import type { Ports } from "./ports.js";
import { CONTENTS_PAGE, ProjectState } from "./project-state.js";
import { doubtLongJump, keepWhileInDoubt, type Logged, undoWrongJump } from "./redating.js";
import { type Rendered, Rendering, render } from "./rendering.js";
import type { Checkpoint, StoredLane, ViewId } from "./store.js";
import { allOrNothing } from "./trial.js";

/** Bounds a commit that writes all of some projects' views, and so how long the store is busy with it. */
const PROJECTS_PER_COMMIT = 25;
/** Between looks at the clock, which take as long as the quickest folds do. */
const EVENTS_AT_ONCE = 4;

type Entry = Decoded["events"][number];

/** Folds one partition into one generation of a projection and, while that is live, writes its views. */
export class ProjectionLane extends Lane<ProjectState> {
  readonly projection: Projection;
  readonly #handles: Set<EventType>;
  readonly #letters = new Map<number, DeadLetter | null>();
  #rendering: Rendering | undefined;
  /** Whether each event is tried on copies first. That is slow, so it begins only after a fold has thrown. */
  #triesOnCopies = false;
  /** The projects whose views are still to be written, the last first. */
  #unwritten: [project: string, views: string[]][] | undefined;

  /** All the views of projects that were in hand anyway, rendered ahead of `writeViews` and not changed since. */
  readonly #ready = new Map<string, Rendered[]>();
  #looksAhead = false;

  constructor(projection: Projection, stored: StoredLane, ports: Ports, cache?: Cache) {
    super(stored, ports, cache);
    this.projection = withSettingsOf(projection, stored.checkpoint);
    this.#handles = new Set(projection.handles);
  }

  /** False if a fold threw and left the state half changed. The lane is then back at its last commit, and gets past it next time. */
  async fold({ letters, closed }: Decoded, byProject: Map<string, Entry[]>): Promise<boolean> {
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
      const settings = settingsFor(this.projection, project);
      for (const [index, entry] of entries.entries()) {
        if (index % EVENTS_AT_ONCE === 0 && shouldGiveWay()) await giveWay();
        if (this.#apply(state, entry, settings)) continue;
        this.rewind();
        this.#triesOnCopies = true;
        return false;
      }
    }
    for (const { letter, type } of letters)
      if (letter.offset >= this.offset && (!type || isHandled(type))) this.#refuse(letter);
    for (const offset of closed) this.#letters.set(offset, null);
    return true;
  }

  async commit(): Promise<void> {
    if (this.offset > this.stored.checkpoint.offset) await this.#commit();
  }

  /** For the last batch before a claim. It saves unpacking its projects again. */
  lookAhead(): void {
    this.#looksAhead = true;
  }

  /** Takes the views over. None is written until `writeViews`, which must wait until the lane has passed its rival. */
  claim(startedAt: number): Promise<void> {
    return this.save({ claims: true }, { claimedAt: startedAt, writtenUpTo: "" });
  }

  /** Commits, with all the views of the next few projects. Those that only another generation has are deleted. */
  async writeViews(): Promise<void> {
    this.#unwritten ??= await this.#listUnwritten();
    const next = this.#unwritten.splice(-PROJECTS_PER_COMMIT);
    await this.#open(next.map(([project]) => project).filter((project) => !this.#ready.has(project)));
    this.#rendering = new Rendering(this.stored.checkpoint);
    for (const [project, listed] of next) {
      const views =
        this.#ready.get(project) ?? this.#renderAll(project, this.inHand.get(project) as ProjectState);
      this.#ready.delete(project);
      this.inHand.delete(project);
      const own = new Set(views.map(({ view }) => view));
      const stale = [...new Set(listed)].filter((view) => !own.has(view));
      for (const view of [...views, ...stale.map((view) => ({ project, view, json: null }))])
        this.#rendering.add(view);
    }
    await this.#commit({ writtenUpTo: this.#unwritten.length > 0 ? next[0]?.[0] : undefined });
  }

  /** Renders these again, from the state. */
  async restore(views: ViewId[]): Promise<void> {
    await this.#open(new Set(views.map(({ project }) => project)));
    for (const { project, view } of views) this.inHand.get(project)?.touch(view);
    await this.#commit();
  }

  override rewind(stored = this.stored): void {
    super.rewind(stored);
    this.#letters.clear();
    this.#rendering = undefined;
    this.#unwritten = undefined;
    this.#ready.clear();
  }

  protected override changesOf(project: string, state: ProjectState): Map<string, Buffer | null> {
    const { live, checkpoint } = this.stored;
    if (live && checkpoint.writtenUpTo !== "") this.#rendering ??= new Rendering(checkpoint);
    for (const view of state.touched) this.#rendering?.add(render(this.projection, state, { project, view }));
    if (this.#looksAhead && !this.#rendering) this.#ready.set(project, this.#renderAll(project, state));
    state.touched.clear();
    return state.takeChanges();
  }

  async #commit(notes: Partial<Checkpoint> = {}): Promise<void> {
    const { checkpoint, name, partition } = this.stored;
    const { logger, onCommit } = this.ports;
    for (const project of this.inHand.keys()) {
      this.putDownOne(project);
      if (shouldGiveWay()) await giveWay();
    }
    const { views, brokenViews, newlyBroken } = this.#rendering ?? new Rendering(checkpoint);
    const letters = [...this.#letters];
    this.#rendering = undefined;
    this.#letters.clear();
    this.#triesOnCopies = false;
    this.#looksAhead = false;

    const began = performance.now();
    const deadLetters = new Map(
      letters.map(([offset, letter]) => [offset, letter && JSON.stringify(letter)]),
    );
    await this.save({ views, deadLetters }, { ...notes, brokenViews });
    onCommit?.(name, this.offset - checkpoint.offset, performance.now() - began);
    for (const fault of newlyBroken)
      logger.error({ projection: name, ...fault }, "a view cannot be rendered");
    const open = letters.flatMap(([, letter]) => letter ?? []);
    if (open[0])
      logger.warn(
        { projection: name, partition, count: open.length, first: open[0] },
        "records dead-lettered",
      );
  }

  async #open(projects: Iterable<string>): Promise<void> {
    const cold = this.take(projects);
    for (const project of this.inHand.keys()) this.#ready.delete(project);
    for (const project of cold) this.#ready.delete(project);
    const loaded = await this.load(cold.map((project) => [project, [CONTENTS_PAGE]]));
    const contents = loaded.map(([page]) => page ?? null);
    const pages = await this.load(
      cold.map((project, row) => [project, ProjectState.pagesListedIn(contents[row] ?? null)]),
    );
    cold.forEach((project, row) => {
      this.inHand.set(project, new ProjectState(contents[row] ?? null, pages[row] ?? []));
    });
  }

  #apply(state: ProjectState, logged: Logged, settings: unknown): boolean {
    const { projection } = this;
    const { name, topic } = projection;
    const { event, offset } = logged;
    if (projection.until !== undefined && event.time > projection.until) return true;
    const undone = undoWrongJump(state, logged);
    if (undone) {
      this.#touchViews(state, undone.keys);
      if (!undone.events.every((one) => this.#apply(state, one, settings))) return false;
    }
    doubtLongJump(state, logged);
    state.advanceTo(logged);
    try {
      if (this.#triesOnCopies) allOrNothing(state, (trial) => projection.apply(trial, event, settings));
      else projection.apply(state, event, settings);
    } catch (error) {
      if (!this.#triesOnCopies) return false;
      const place = { topic, partition: this.stored.partition, offset };
      const detail = `${name}: ${scrub(messageOf(error))}`;
      this.#refuse({ ...place, project: event.project, reason: "fold_failed", detail });
    }
    const expired = state.sweep();
    if (expired?.length) this.#touchViews(state, expired);
    keepWhileInDoubt(state, logged);
    return true;
  }

  /** After the engine itself has changed these entries. */
  #touchViews(state: ProjectState, keys: string[]): void {
    const { projection } = this;
    const ofEntries = keys.filter((key) => isEntryView(projection, key));
    for (const view of [...projection.views, ...ofEntries]) state.touch(view);
  }

  #renderAll(project: string, state: ProjectState): Rendered[] {
    const { projection } = this;
    const ofEntries = projection.entryViews ? state.keys().filter((key) => isEntryView(projection, key)) : [];
    return [...projection.views, ...ofEntries].map((view) => render(projection, state, { project, view }));
  }

  /** Its closing record has another key, and so may have been folded first. */
  #refuse(letter: DeadLetter): void {
    if (!this.#letters.has(letter.offset)) this.#letters.set(letter.offset, letter);
  }

  async #listUnwritten(): Promise<[string, string[]][]> {
    const { store } = this.ports;
    const { name, partition, checkpoint } = this.stored;
    const own = await store.projects(this.stored);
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
