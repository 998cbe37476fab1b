// What draws on several features, or on the log itself.
import { defineFeature } from "@afterloop/descriptors";
import { defineProjection } from "@afterloop/projection";
import { ITEM_EVENTS } from "@afterloop/retro";
import { eventsPage } from "./dashboard/events.js";
import { leversPage } from "./dashboard/levers.js";
import { mistakesPage } from "./dashboard/mistakes.js";
import { overviewPage } from "./dashboard/overview.js";
import { renderPages } from "./dashboard/render.js";
import { advise } from "./operations/advise.js";
import { getFleet } from "./operations/attention.js";
import { getBriefing } from "./operations/briefing.js";
import { dumpPage } from "./operations/dump.js";
import { emit } from "./operations/emit.js";
import { queryEvents } from "./operations/events.js";
import { getFleetEffect } from "./operations/fleet.js";
import { findKnownCalls } from "./operations/known-calls.js";
import { getMistakes } from "./operations/mistakes.js";
import { findProject, listProjects } from "./operations/projects.js";
import { route } from "./operations/route.js";
import { getSettings } from "./operations/settings.js";
import { getDeadLetters, getStatus } from "./operations/status.js";
import type { OwnSections } from "./settings/settings.js";

export const coreFeature = defineFeature<OwnSections>({
  name: "core",
  // The engine notes each project's latest event for every projection. This one sees what no other does.
  projections: ({ retro }) => [
    defineProjection({
      name: "projects",
      version: [1],
      settings: { seesItems: !retro.enabled },
      topic: "pipeline",
      handles: retro.enabled ? ["custom"] : ["custom", "analyst.spent", "fact.dismissed", ...ITEM_EVENTS],
      views: [],
      apply() {},
      render: () => undefined,
    }),
  ],
  operations: [
    ...[emit, queryEvents, dumpPage, findKnownCalls, listProjects, getFleet, findProject],
    ...[getMistakes, advise, getFleetEffect],
    ...[route, getBriefing, getSettings, getStatus, getDeadLetters, renderPages],
  ],
  pages: [overviewPage, mistakesPage],
});

/** Apart from diagnostics, which is pure, since it looks whether each lever's file exists. */
export const leversFeature = defineFeature<OwnSections>({ name: "levers", pages: [leversPage] });

/** Apart, so that it comes last in the navigation. */
export const eventsFeature = defineFeature<OwnSections>({ name: "events", pages: [eventsPage] });
