import { compareText, DAY_MS } from "@afterloop/events";
import {
  defineProjection,
  type Key,
  key,
  type Projection,
  type ReadableState,
  type State,
} from "@afterloop/projection";
import { type ArmsSummary, addToArm, summariseArms } from "./arms.js";
import { findingsOf, type RetroFinding } from "./findings.js";
import { KNOWLEDGE_VIEW, learn, renderKnowledge } from "./knowledge.js";
import { qualifies, type RetroRecord, recordOf } from "./record.js";
import type { RetroSettings } from "./settings.js";
import { type Analysis, extend, ITEM_EVENTS, type Timeline } from "./timeline.js";

export const RETRO_VIEW = "retro";

export interface RetroItem extends RetroRecord {
  findings: RetroFinding[];
  /** A model wrote it. */
  analysis: Analysis | null;
}

/** The public view. */
export interface RetroView extends ArmsSummary {
  schema_version: 1;
  /** The latest to close first. */
  items: RetroItem[];
}

export const NO_RETROS: RetroView = { schema_version: 1, items: [], arms: [], comparison: null };

const timelineKey = (item: string): Key<Timeline> => key("item", item);
const LATEST = key<[closed: number, item: string][]>("latest");

export function retroProjection(settings: RetroSettings): Projection {
  const { analyst: _analyst, ...own } = settings;
  return defineProjection({
    name: "retro",
    version: 1,
    settings: own,
    topic: "pipeline",
    handles: ITEM_EVENTS,
    apply(state, event) {
      if (event.type === "retro.analyzed") learn(state, event);
      const timeline = state.get(timelineKey(event.item)) ?? {};
      const { closed } = timeline;
      if (
        event.type !== "retro.analyzed" &&
        closed !== undefined &&
        event.time > closed + settings.late_days * DAY_MS
      )
        return;

      const qualified = qualifies(timeline, settings);
      if (qualified) addToArm(state, timeline, -1);
      extend(timeline, event);
      state.set(timelineKey(event.item), timeline);
      const stands = qualifies(timeline, settings);
      if (stands) addToArm(state, timeline, 1);
      if (stands !== qualified || (stands && timeline.closed !== closed))
        list(state, event.item, stands ? timeline.closed : undefined, settings);
      if (stands || qualified) state.touch(RETRO_VIEW);
    },
    render: (state, view) =>
      view === KNOWLEDGE_VIEW ? renderKnowledge(state) : renderRetro(state, settings),
  });
}

function list(state: State, item: string, closed: number | undefined, settings: RetroSettings): void {
  const latest = (state.get(LATEST) ?? []).filter(([, other]) => other !== item);
  if (closed !== undefined) {
    const older = latest.findIndex(([time, other]) => (time - closed || compareText(item, other)) < 0);
    latest.splice(older === -1 ? latest.length : older, 0, [closed, item]);
  }
  state.set(LATEST, latest.slice(0, settings.max_items));
}

function renderRetro(state: ReadableState, settings: RetroSettings): RetroView | undefined {
  const latest = state.get(LATEST);
  if (!latest) return undefined;
  const oldest = (latest[0]?.[0] ?? 0) - settings.late_days * DAY_MS;
  const items = latest
    .filter(([closed]) => closed >= oldest)
    .map(([, item]) => {
      const timeline = state.get(timelineKey(item)) ?? {};
      const record = recordOf(item, timeline);
      return { ...record, findings: findingsOf(record, settings), analysis: timeline.analysis ?? null };
    });
  return { schema_version: 1, items, ...summariseArms(state, settings.min_arm_items) };
}
