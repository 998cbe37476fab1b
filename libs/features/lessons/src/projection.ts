import type { Event } from "@afterloop/events";
import { ERROR_CLASSES_VERSION, errorClassOf } from "@afterloop/failures";
import { defineProjection, type Projection } from "@afterloop/projection";
import type { LessonsSettings } from "./settings.js";
import { PIPELINE_VIEW, SESSION_VIEW } from "./view.js";
import { addSignals, renderWindow, windowSettings } from "./window.js";

/** In lower case, as the catalogue's ids are. */
export function pipelineSignals(event: Event<"guardrail.skipped" | "review.signal">): string[] {
  if (event.type === "review.signal") return event.axes.map((axis) => `axis:${axis.toLowerCase()}`);
  if (event.reason !== "guardrail_rejected") return [];
  return (event.rules ?? []).map((rule) => `rule:${rule.toLowerCase()}`);
}

export function lessonsProjection(settings: LessonsSettings): Projection {
  return defineProjection({
    name: "lessons",
    version: [3],
    settings: windowSettings(settings),
    isUrgent: true,
    topic: "pipeline",
    handles: ["guardrail.skipped", "review.signal"],
    views: [PIPELINE_VIEW],
    apply(state, event, window) {
      const signals = pipelineSignals(event);
      if (signals.length === 0) return;
      addSignals(state, event, signals, window);
      state.touch(PIPELINE_VIEW);
    },
    render: renderWindow,
  });
}

export function sessionSignals(event: Event<"tool.failed">): string[] {
  const kind = errorClassOf(event);
  return kind ? [`tool:${kind}`] : [];
}

export function sessionLessonsProjection(settings: LessonsSettings): Projection {
  return defineProjection({
    name: "session-lessons",
    version: [2, ERROR_CLASSES_VERSION],
    settings: windowSettings(settings),
    isUrgent: true,
    topic: "tools",
    handles: ["tool.failed"],
    views: [SESSION_VIEW],
    apply(state, event, window) {
      const signals = sessionSignals(event);
      if (signals.length === 0) return;
      addSignals(state, event, signals, window);
      state.touch(SESSION_VIEW);
    },
    render: renderWindow,
  });
}
