import {
  DECODING_VERSION,
  digest,
  EVENT_TYPES,
  type Event,
  type EventType,
  type Topic,
  valueFor,
} from "@afterloop/events";

/** Raise it when the engine sorts records or lays out state differently. */
const ENGINE_VERSION = 3;

/** Names one entry of a project's state, and carries the type of its value. */
export type Key<Value> = string & { readonly value?: Value };

/** `kind` is a word of the projection's own. */
export function key<Value>(kind: string, id?: string | number): Key<Value> {
  return id === undefined ? kind : `${kind}:${id}`;
}

export interface ReadableState {
  get<Value>(key: Key<Value>): Value | undefined;
}

/** One project's state. Values are plain JSON. A value from `get` may be changed in place, then `set`. */
export interface State extends ReadableState {
  /**
   * The latest time of any event that this projection has seen in the project, the one in hand included. It follows
   * a jump only once that is believed, so it can be behind the event. End a window here, never at an event's time.
   */
  readonly clock: number;
  /** Unless it is set again, the entry leaves once the clock has gone on by `lifetimeMs`, or a sixteenth more. */
  set<Value>(key: Key<Value>, value: Value, lifetimeMs?: number): void;
  delete(key: Key<unknown>): void;
  /** Has this view rendered again before the next commit. */
  touch(view: string): void;
}

export interface View {
  schema_version: number;
}

/**
 * A pure fold of one topic into views. `apply` and `render` use no I/O, clock or randomness, keep nothing
 * outside the state, and take their settings from the argument: the same code also runs older generations.
 */
export interface Projection<Type extends EventType = EventType, Settings = unknown> {
  name: string;
  /** Its own, then that of each piece of shared logic that it calls. Raise one when the same events would give other state or views. */
  version: readonly number[];
  /** As JSON, every setting that state or views depend on. A change has the effect of a new version. */
  settings: Settings;
  /** For the projects that match a pattern, these take the place of `settings`. The first match counts. */
  projectSettings?: [pattern: string, settings: Settings][];
  /** Agents wait for its views. Where no server folds, each publish is folded into them at once. */
  isUrgent?: boolean;
  topic: Topic;
  handles: readonly Type[];
  /** For a look at the past: events that happened after this time are passed over. */
  until?: number;
  /** The views that any project may have. */
  views: readonly string[];
  /** Each entry of this kind also has a view, named as its key. It leaves with the entry, or `ttlMs` after its last change. */
  entryViews?: { kind: string; ttlMs(settings: Settings): number };
  /**
   * Each id takes effect once per project, in log order, which need not be the order of event time. The event is
   * frozen. If its time proves wrong, its effect is undone and it comes again with a better one.
   */
  apply(state: State, event: Event<Type>, settings: Settings): void;
  /** Undefined deletes the view. Empty state must give that, or an erased project would keep its key. */
  render(state: ReadableState, view: string, settings: Settings): View | undefined;
}

/** Narrows the event that `apply` sees to the types in `handles`. */
export function defineProjection<const Type extends EventType, Settings>(
  projection: Projection<Type, Settings>,
): Projection {
  return projection as unknown as Projection;
}

/** What a generation is built by. Any process with the same `logic` can carry it on, whatever its own settings. */
export interface Recipe extends Pick<Projection, "settings" | "projectSettings"> {
  logic: string;
  /** Of the logic and the settings. */
  fingerprint: string;
}

export function recipeOf({
  name,
  version,
  settings,
  projectSettings,
}: Pick<Projection, "name" | "version" | "settings" | "projectSettings">): Recipe {
  const logic = digest(JSON.stringify([ENGINE_VERSION, DECODING_VERSION, EVENT_TYPES, name, version]), 16);
  const fingerprint = digest(JSON.stringify([logic, settings, ...(projectSettings ?? [])]), 16);
  return { logic, settings, ...(projectSettings && { projectSettings }), fingerprint };
}

/** The projection, as it would carry on a generation that was built by this recipe. */
export function withSettingsOf(projection: Projection, { settings, projectSettings }: Recipe): Projection {
  return { ...projection, settings, projectSettings };
}

export function settingsFor(
  { settings, projectSettings }: Pick<Projection, "settings" | "projectSettings">,
  project: string,
): unknown {
  return valueFor(projectSettings, project) ?? settings;
}

export function isEntryView({ entryViews }: Projection, view: string): boolean {
  return entryViews !== undefined && view.startsWith(key(entryViews.kind, ""));
}
