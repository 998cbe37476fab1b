import type { Event } from "@afterloop/events";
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

/** Clients for any number of projects, over one backend, which `close` leaves open. */
export interface Loops {
  of(project?: string): Omit<Loop, "close">;
  publish(events: Event[]): Promise<void>;
  close(): Promise<void>;
}

export function createLoops(backend: Backend, foldBudgetMs = backend.settings.readDeadlineMs * 0.8): Loops {
  const { settings } = backend;
  const urgent = {
    pipeline: lessonsProjection(settings.lessons),
    session: sessionLessonsProjection(settings.lessons),
    redirects: redirectsProjection(settings.redirects),
    tiers: tiersProjection(settings.tiers),
  };
  const retro = retroProjection(settings.retro);
  const rewrites = rewriteRules(settings.redirects.rewrite);
  const views = new Views(backend, foldBudgetMs, Object.values(urgent));
  const publisher = new Publisher(backend, (topics) => views.refresh(topics));
  const routerOf = createRouter(backend, views, publisher, urgent.tiers);

  async function lessons(project: string, request: LessonsRequest): Promise<Served> {
    const { stage, run, item, session, maxTokens, now = Date.now() } = request;
    const view = viewForStage(String(stage), settings.lessons);
    if (!view) return { lessons: [], text: "" };
    const projection = view === SESSION_VIEW ? urgent.session : urgent.pipeline;
    const signals = await views.read({ feature: "lessons", project, projection, view, parse: parseSignals });
    const block = selectLessons(signals ?? [], settings.lessons, { now: new Date(now).getTime(), maxTokens });
    const unit = view === SESSION_VIEW ? session : (item ?? run);
    const served = withhold(block, settings.lessons.holdout, project, unit?.toString().trim());

    const [ids, held_out] = [served.lessons.map(({ id }) => id), served.heldOut];
    if (view === SESSION_VIEW && session !== undefined)
      publisher.journal({ type: "session.started", project, session, lessons: ids, held_out });
    else if (run !== undefined || item !== undefined)
      publisher.journal({ type: "lessons.loaded", project, stage, run, item, ids, held_out });
    return served;
  }

  return {
    of: (project = settings.project) => ({
      project,
      emit: (events) => publisher.emit([events].flat(), project),
      lessons: (request) => lessons(project, request),
      async checkCommand(command, { session } = {}) {
        const rules = await views.read({
          feature: "rules",
          project,
          projection: urgent.redirects,
          view: RULES_VIEW,
          parse: parseDenyRules,
        });
        const verdict = checkCommand(String(command), [...rewrites, ...(rules ?? [])]);
        if (verdict.decision !== "pass" && session !== undefined) {
          publisher.journal({
            type: "gate.fired",
            project,
            session,
            rule: verdict.rule,
            mode: verdict.decision,
          });
        }
        return verdict;
      },
      ...routerOf(project),
      async knowledge(query = "") {
        const request = {
          feature: "knowledge",
          project,
          projection: retro,
          view: KNOWLEDGE_VIEW,
          parse: parseFacts,
        };
        return searchFacts((settings.retro.enabled && (await views.read(request))) || [], String(query));
      },
    }),
    publish: (events) => publisher.publish(events),
    async close() {
      await publisher.close();
      views.close();
    },
  };
}

/** Takes over the backend: closing the loop closes it. */
export function createLoop(backend: Backend, foldBudgetMs?: number): Loop {
  const loops = createLoops(backend, foldBudgetMs);
  let closing: Promise<void> | undefined;
  return { ...loops.of(), close: () => (closing ??= loops.close().then(() => backend.close())) };
}
