import { type LessonsSettings, PIPELINE_VIEW, SESSION_VIEW, signalsIn } from "@afterloop/advice";
import { CLASSIFICATION_VERSION, classifyFailure } from "@afterloop/failures";
import { defineProjection, type Projection } from "@afterloop/projection";
import { SHELL_VERSION } from "@afterloop/shell";
import { addSignals, renderWindow, windowSettings } from "./window.js";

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
      if (addSignals(state, event, signalsIn(event), window)) state.touch(PIPELINE_VIEW);
    },
    render: renderWindow,
  });
}

export function sessionLessonsProjection(settings: LessonsSettings): Projection {
  return defineProjection({
    name: "session-lessons",
    version: [3, CLASSIFICATION_VERSION, SHELL_VERSION],
    settings: windowSettings(settings),
    isUrgent: true,
    topic: "tools",
    handles: ["tool.failed"],
    views: [SESSION_VIEW],
    apply(state, event, window) {
      if (addSignals(state, event, signalsIn(event), window, classifyFailure(event).id))
        state.touch(SESSION_VIEW);
    },
    render: renderWindow,
  });
}
