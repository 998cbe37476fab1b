export {
  type Caller,
  coversAll,
  createToken,
  demand,
  owner,
  ownToken,
  randomToken,
  tokenHolders,
} from "./access.js";
export { isOpenToAgents, scopeNeeded, trimAnswer } from "./agent-scope.js";
export { Alerter } from "./alerts/alerter.js";
export { Analyst } from "./analyst/analyst.js";
export { endpointOf } from "./analyst/endpoint.js";
export type { App, CatchUp, Target } from "./app.js";
export type { Chore } from "./chore.js";
export type { AppOperation } from "./context.js";
export { exportSite } from "./dashboard/export.js";
export { Dashboard, refusalPage } from "./dashboard/live.js";
export { demoSettings, seedDemo } from "./demo/seed.js";
export { FEATURES } from "./features.js";
export { HARNESSES } from "./harnesses.js";
export { examine } from "./hooks/doctor.js";
export { installHooks } from "./hooks/install.js";
export {
  freshen,
  keepUnspooling,
  spooledEvents,
  unspool,
  unspoolAndWait,
  warnOfStuckSpool,
} from "./hooks/unspool.js";
export { importFiles } from "./import.js";
export type { ImportSummary } from "./import-summary.js";
export { emitFrom, type Tally } from "./ingest.js";
export { fieldsOf, inputSchemaOf, jsonSchemaOf, parseInput, routeOf } from "./input.js";
export { unresolvedLevers } from "./levers.js";
export { FALLBACK_HEADER, LIMITS } from "./limits.js";
export type { LocalApp } from "./local/app.js";
export { type Backend, openBackend } from "./local/backend.js";
export { catchUp } from "./local/catch-up.js";
export { readerOf } from "./local/reader.js";
export { type Readiness, readinessProbe } from "./local/readiness.js";
export { discardLetters, retryLetters } from "./maintenance/dead-letters.js";
export { countEvents, erase } from "./maintenance/erase.js";
export { writeErasures } from "./maintenance/erasures-file.js";
export { migrate } from "./maintenance/migrate.js";
export { backtest, lookBack, replay } from "./maintenance/replay.js";
export { verifyAll } from "./maintenance/scratch.js";
export { describeMistake, describeMistakes } from "./mistakes-text.js";
export { openApp, openLocalApp } from "./open.js";
export { advise } from "./operations/advise.js";
export { getBriefing } from "./operations/briefing.js";
export { type Dumped, dumpLog } from "./operations/dump.js";
export { getMistakes, type Reviewable } from "./operations/mistakes.js";
export { findProject, listProjects } from "./operations/projects.js";
export { route } from "./operations/route.js";
export { getDeadLetters, getStatus, MAX_DEAD_LETTERS } from "./operations/status.js";
export { allProjections, chooseProjections, projectionsOf } from "./projections.js";
export { leaveLocalToken } from "./remote/local-token.js";
export { loadSettings } from "./settings/load.js";
export type { Settings } from "./settings/settings.js";
export { distrustFile, trustFile } from "./settings/trust.js";
export { evaluateTiers, fitTiers } from "./tiers/evaluate.js";
