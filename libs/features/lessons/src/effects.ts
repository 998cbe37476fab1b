import type { Context } from "@afterloop/descriptors";
import {
  ERROR_CLASSES_VERSION,
  isSeenInSessions,
  lessonIdOf,
  SIGNATURE_VERSION,
  signatureOf,
} from "@afterloop/failures";
import { defineProjection, type Projection } from "@afterloop/projection";
import { SHELL_VERSION } from "@afterloop/shell";
import { inherit, itemAt, noteRead, noteUnnamed } from "./attribution.js";
import { isMeasuredInPipelines } from "./holdout.js";
import { pipelineSignals, sessionSignals } from "./projection.js";
import {
  type Effect,
  type EffectsView,
  end,
  renderEffects,
  serve,
  signal,
  type Unit,
  unitKey,
  update,
} from "./trials.js";

const EFFECTS_VIEWS = ["effects:pipeline", "effects:session"] as const;

export function effectsProjection(): Projection {
  return defineProjection({
    name: "effects",
    version: [6],
    settings: null,
    topic: "pipeline",
    handles: ["lessons.loaded", "guardrail.skipped", "review.signal", "run.finished", "item.closed"],
    views: [EFFECTS_VIEWS[0]],
    apply(state, event) {
      const change = (
        kind: "item" | "run",
        id: string | undefined,
        how: (unit: Unit) => void,
      ): Unit | undefined =>
        id === undefined ? undefined : update(state, unitKey(kind, id), EFFECTS_VIEWS[0], how);
      if (event.type === "run.finished") {
        change("run", event.run, (run) => end(run, event.time));
      } else if (event.type === "item.closed") {
        change("item", event.item, (item) => end(item, event.time));
      } else if (event.type === "lessons.loaded") {
        const { held_out, item, time } = event;
        const ids = event.ids.filter(isMeasuredInPipelines);
        if (!held_out) return;
        let moved: string[] = [];
        const run = change("run", event.run, (unit) => {
          if (item) moved = noteRead(unit, item, time);
          else serve(unit, ids, held_out, time);
        });
        change("item", item, (unit) => serve(unit, ids, held_out, time));
        for (const id of moved)
          change("item", id, (unit) => inherit(unit, id, run as Unit, event.run as string));
      } else {
        const signals = pipelineSignals(event).map((id): [string, number] => [id, event.time]);
        if (signals.length === 0) return;
        const run = change("run", event.run, (unit) => {
          signal(unit, signals);
          if (!event.item) noteUnnamed(unit, signals);
        });
        if (event.item) change("item", event.item, (unit) => signal(unit, signals));
        else change("item", itemAt(run as Unit, event.time), (unit) => signal(unit, signals, event.run));
      }
    },
    render: renderEffects,
  });
}

export function sessionEffectsProjection(): Projection {
  return defineProjection({
    name: "session-effects",
    version: [4, ERROR_CLASSES_VERSION, SIGNATURE_VERSION, SHELL_VERSION],
    settings: null,
    topic: "tools",
    handles: ["session.started", "tool.failed", "session.ended"],
    views: [EFFECTS_VIEWS[1]],
    apply(state, event) {
      const change = (how: (unit: Unit) => void): Unit =>
        update(state, unitKey("session", event.session), EFFECTS_VIEWS[1], how);
      if (event.type === "session.ended") {
        change((unit) => end(unit, event.time));
      } else if (event.type === "session.started") {
        const { lessons = [], held_out, time } = event;
        if (held_out) change((unit) => serve(unit, lessons.filter(isSeenInSessions), held_out, time));
      } else {
        const { id, kind } = signatureOf(event);
        const ids = [...sessionSignals(event), ...(kind === "work" ? [] : [lessonIdOf(id)])];
        if (ids[0])
          change((unit) =>
            signal(
              unit,
              ids.map((one) => [one, event.time]),
            ),
          );
      }
    },
    render: renderEffects,
  });
}

export async function effectsOf({ view }: Pick<Context, "view">): Promise<Effect[]> {
  const views = await Promise.all(EFFECTS_VIEWS.map((name) => view<EffectsView>(name)));
  return views.flatMap((one) => one?.effects ?? []);
}
