import {
  lessonsProjection,
  parseSignals,
  SESSION_VIEW,
  type Served,
  selectLessons,
  sessionLessonsProjection,
  viewForStage,
  withhold,
} from "@afterloop/lessons";
import {
  checkCommand,
  parseDenyRules,
  RULES_VIEW,
  redirectsProjection,
  rewriteRules,
} from "@afterloop/redirects";
import { KNOWLEDGE_VIEW, parseFacts, retroProjection, searchFacts } from "@afterloop/retro";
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
  const retro = retroProjection(settings.retro);
  const rewrites = rewriteRules(settings.redirects.rewrite);
  const views = new Views(backend, foldBudgetMs);
  const publisher = new Publisher(backend, (topics) => views.refresh(Object.values(projections), topics));
  let closing: Promise<void> | undefined;

  async function lessons({
    stage,
    run,
    item,
    session,
    maxTokens,
    now = Date.now(),
  }: LessonsRequest): Promise<Served> {
    const view = viewForStage(String(stage), settings.lessons);
    if (!view) return { lessons: [], text: "" };
    const projection = view === SESSION_VIEW ? projections.session : projections.pipeline;
    const signals = await views.read({ feature: "lessons", projection, view, parse: parseSignals });
    const block = selectLessons(signals ?? [], settings.lessons, { now: new Date(now).getTime(), maxTokens });
    const unit = view === SESSION_VIEW ? session : (item ?? run);
    const served = withhold(block, settings.lessons.holdout, settings.project, unit?.toString().trim());

    const [ids, held_out] = [served.lessons.map(({ id }) => id), served.heldOut];
    if (view === SESSION_VIEW && session !== undefined)
      publisher.journal({ type: "session.started", session, lessons: ids, held_out });
    else if (run !== undefined || item !== undefined)
      publisher.journal({ type: "lessons.loaded", stage, run, item, ids, held_out });
    return served;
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
    async knowledge(query = "") {
      const request = { feature: "knowledge", projection: retro, view: KNOWLEDGE_VIEW, parse: parseFacts };
      return searchFacts((settings.retro.enabled && (await views.read(request))) || [], String(query));
    },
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
