import type { Event, EventType, Topic } from "@afterloop/events";

/** Names one entry of a project's state, and carries the type of its value. */
export type Key<Value> = string & { readonly value?: Value };

/** `kind` is a word of the projection's own. */
export function key<Value>(kind: string, id?: string | number): Key<Value> {
  return id === undefined ? `[${kind}` : `[${kind}]${id}`;
}

export interface ReadableState {
  get<Value>(key: Key<Value>): Value | undefined;
}

/** One project's state. Values are plain JSON. A value from `get` may be changed in place, then `set`. */
export interface State extends ReadableState {
  set<Value>(key: Key<Value>, value: Value): void;
  delete(key: Key<unknown>): void;
  /** Has this view rendered again at the end of the batch. */
  touch(view: string): void;
}

export interface View {
  schema_version: number;
}

/**
 * A pure fold of one topic into views. `apply` and `render` use no I/O, clock or randomness and keep
 * nothing outside the state: the runner calls them on partly loaded state to learn which entries
 * they need, and may throw that work away and call them again.
 */
export interface Projection<Type extends EventType = EventType> {
  name: string;
  /** Raise it when the same events would give other state or views. Stored state is then rebuilt. */
  version: number;
  /** As JSON, every setting that state or views depend on. A change has the effect of a new version. */
  settings: unknown;
  topic: Topic;
  handles: readonly Type[];
  /** Set by a projection that forgets: it sees repeated ids, and must itself count each once. */
  deduplicates?: true;
  /** How long a view outlives its last change, in a store that can expire it. */
  viewTtlMs?(view: string): number | undefined;
  /** Sees each id once per project, in log order, which need not be the order of event time. */
  apply(state: State, event: Event<Type>): void;
  /** Undefined deletes the view. Empty state must give that, or a rebuild would leave a stale key. */
  render(state: ReadableState, view: string): View | undefined;
}

/** Narrows the event that `apply` sees to the types in `handles`. */
export function defineProjection<const Type extends EventType>(projection: Projection<Type>): Projection {
  return projection as unknown as Projection;
}
