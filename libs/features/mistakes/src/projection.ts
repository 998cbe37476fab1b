import { DAY_MS, type Event } from "@afterloop/events";
import {
  ERROR_CLASSES_VERSION,
  mistakeIdIn,
  SIGNATURE_VERSION,
  type Signature,
  signatureOf,
} from "@afterloop/failures";
import { defineProjection, type Key, key, type Projection, type State } from "@afterloop/projection";
import { SHELL_VERSION } from "@afterloop/shell";
import { type Episode, follow, openEpisode, type ToolEvent } from "./episodes.js";
import { addFailure, addFix, groupKey, groupsOf, visitOf } from "./groups.js";
import { noteSuccess, watch } from "./staleness.js";
import { MISTAKES_VIEW, renderMistakes, type Window } from "./view.js";

const MAX_OPEN_EPISODES = 6;
const SESSION_LIFETIME_MS = 14 * DAY_MS;
/** The window's end moves in steps, so that a call which changes nothing else renders no view. */
const CLOCK_STEP_MS = DAY_MS / 24;

const NEWEST = key<number>("newest");
const episodesKey = (session: string): Key<Episode[]> => key("episodes", session);
/** The mistakes whose advice the session began with. */
const toldKey = (session: string): Key<string[]> => key("told", session);

export function mistakesProjection({ window_days, min_sessions }: Window): Projection {
  return defineProjection({
    name: "mistakes",
    version: [1, SIGNATURE_VERSION, ERROR_CLASSES_VERSION, SHELL_VERSION],
    settings: { window_days, min_sessions },
    topic: "tools",
    handles: ["tool.failed", "tool.succeeded", "session.started"],
    views: [MISTAKES_VIEW],
    apply(state, event, { window_days }) {
      if (state.clock >= (state.get(NEWEST) ?? 0) + CLOCK_STEP_MS) {
        state.set(NEWEST, state.clock);
        state.touch(MISTAKES_VIEW);
      }
      if (event.type === "session.started") noteAdvice(state, event);
      else if (event.type === "tool.failed") noteFailure(state, event, window_days);
      else {
        followEpisodes(state, event, undefined);
        if (noteSuccess(state, event)) state.touch(MISTAKES_VIEW);
      }
    },
    render: (state, _, window) => renderMistakes(groupsOf(state), state.get(NEWEST) ?? 0, window),
  });
}

function noteFailure(state: State, event: Event<"tool.failed">, windowDays: number): void {
  const signature = signatureOf(event);
  const { group, isNewSession } = addFailure(state, signature, event, windowDays);
  if (isNewSession) watch(state, group);
  if (isNewSession && group.advised && state.get(toldKey(event.session))?.includes(group.id))
    group.advised.recurred++;
  state.set(groupKey(group.id), group);
  state.touch(MISTAKES_VIEW);
  followEpisodes(state, event, signature);
}

function followEpisodes(state: State, event: ToolEvent, failure: Signature | undefined): void {
  const slot = episodesKey(event.session);
  const open = state.get(slot);
  const opens = failure && failure.kind !== "work";
  if (!open && !opens) return;
  const left = (open ?? []).filter(
    (episode) => episode.id !== failure?.id && goesOn(state, episode, event, failure),
  );
  if (opens) {
    // What was tried since its last occurrence did not help, but it did cost.
    const { calls = 0, ms = 0 } = open?.find(({ id }) => id === failure.id) ?? {};
    left.push({ ...openEpisode(failure, event), calls, ms });
  }
  if (left.length > 0) state.set(slot, left.slice(-MAX_OPEN_EPISODES), SESSION_LIFETIME_MS);
  else state.delete(slot);
}

/** Without a recovery, a failure costs only its own call. */
function goesOn(state: State, episode: Episode, event: ToolEvent, failure: Signature | undefined): boolean {
  const ending = follow(episode, event, failure);
  if (!ending) return true;
  const group = ending.isRecovered ? state.get(groupKey(episode.id)) : undefined;
  const visit = group && visitOf(group, event.session);
  if (!group || !visit) return false;
  visit.calls += episode.calls;
  visit.ms += episode.ms;
  if (ending.fix) {
    addFix(group, visit, ending.fix, event.time);
    watch(state, group, ending.fix);
  }
  state.set(groupKey(group.id), group);
  state.touch(MISTAKES_VIEW);
  return false;
}

function noteAdvice(state: State, { session, lessons = [] }: Event<"session.started">): void {
  const told = state.get(toldKey(session)) ?? [];
  for (const id of lessons.flatMap((lesson) => mistakeIdIn(lesson) ?? [])) {
    const group = state.get(groupKey(id));
    if (!group || told.includes(id)) continue;
    told.push(id);
    group.advised = { recurred: group.advised?.recurred ?? 0, sessions: (group.advised?.sessions ?? 0) + 1 };
    state.set(groupKey(id), group);
    state.set(toldKey(session), told, SESSION_LIFETIME_MS);
    state.touch(MISTAKES_VIEW);
  }
}
