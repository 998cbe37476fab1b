import {
  type LessonsBlock,
  lessonsProjection,
  parseSignals,
  SESSION_VIEW,
  selectLessons,
  sessionLessonsProjection,
  viewForStage,
} from "@afterloop/lessons";
import {
  checkCommand,
  parseDenyRules,
  RULES_VIEW,
  redirectsProjection,
  rewriteRules,
} from "@afterloop/redirects";
import { tiersProjection } from "@afterloop/tiers";
import type { LessonsRequest, Loop } from "./api.js";
import type { Backend } from "./backend.js";
import { Publisher } from "./publisher.js";
import { createRouter } from "./router.js";
import { Views } from "./views.js";

/** Takes over the backend: closing the loop closes it. */
export function createLoop(backend: Backend, foldBudgetMs = backend.settings.readDeadlineMs * 0.8): Loop {
  const { settings } = backend;
  const projections = {
    pipeline: lessonsProjection(settings.lessons),
    session: sessionLessonsProjection(settings.lessons),
    redirects: redirectsProjection(settings.redirects),
    tiers: tiersProjection(settings.tiers),
  };
  const rewrites = rewriteRules(settings.redirects.rewrite);
  const views = new Views(backend, foldBudgetMs);
  const publisher = new Publisher(backend, (topics) => views.refresh(Object.values(projections), topics));
  let closing: Promise<void> | undefined;

  async function lessons({
    stage,
    run,
    item,
    maxTokens,
    now = Date.now(),
  }: LessonsRequest): Promise<LessonsBlock> {
    const view = viewForStage(String(stage), settings.lessons);
    if (!view) return { lessons: [], text: "" };
    const projection = view === SESSION_VIEW ? projections.session : projections.pipeline;
    const signals = await views.read({ feature: "lessons", projection, view, parse: parseSignals });
    const block = selectLessons(signals ?? [], settings.lessons, { now: new Date(now).getTime(), maxTokens });
    if (run !== undefined) {
      publisher.journal({ type: "lessons.loaded", stage, run, item, ids: block.lessons.map(({ id }) => id) });
    }
    return block;
  }

  async function close(): Promise<void> {
    await publisher.close();
    views.close();
    await backend.close();
  }

  return {
    project: settings.project,
    emit: (events) => publisher.emit([events].flat()),
    lessons,
    ...createRouter(backend, views, publisher, projections.tiers),
    async checkCommand(command, { session } = {}) {
      const request = {
        feature: "rules",
        projection: projections.redirects,
        view: RULES_VIEW,
        parse: parseDenyRules,
      };
      const verdict = checkCommand(String(command), [...rewrites, ...((await views.read(request)) ?? [])]);
      if (verdict.decision !== "pass" && session !== undefined) {
        publisher.journal({ type: "gate.fired", session, rule: verdict.rule, mode: verdict.decision });
      }
      return verdict;
    },
    close: () => (closing ??= close()),
  };
}
