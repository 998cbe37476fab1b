import { endpointOf } from "@afterloop/analyst";
import { allProjections } from "@afterloop/client/internal";
import { counted } from "@afterloop/events";
import { checkHealth, type Health } from "@afterloop/projector";
import { type Globals, settingsFor, withBackend } from "../context.js";
import { freshen } from "../fold.js";
import { report, table } from "../output.js";

export async function run(options: Globals): Promise<number> {
  const settings = settingsFor(options);
  return withBackend(settings, async (backend) => {
    const embedded = backend.kind === "embedded";
    await freshen(backend);
    const health = await checkHealth(backend, allProjections(settings));
    const endpoint = endpointOf(settings.retro);
    const about = {
      project: settings.project,
      backend: backend.kind,
      ...(embedded && { data: settings.data }),
      analyst: typeof endpoint === "string" ? endpoint : endpoint.model,
    };
    const services = health.services.map(({ name, problem }) => [name, problem ?? "ok"]);
    const sections = [
      table([...Object.entries(about), ...services]),
      projectionTable(health),
      ...advice(health),
    ];
    report(options, { ...about, ...health }, sections.filter(Boolean).join("\n\n"));
    return health.ok ? 0 : 1;
  });
}

function projectionTable({ projections }: Health): string {
  if (projections.length === 0) return "";
  return table([
    ["PROJECTION", "TOPIC", "STATE", "RECORDS", "LAG", "DEAD LETTERS"],
    ...projections.map(({ name, topic, state, records, lag, dead_letters }) => [
      name,
      topic,
      state,
      records,
      lag,
      dead_letters,
    ]),
  ]);
}

function* advice({ warnings, projections }: Health): Iterable<string> {
  for (const warning of warnings) yield `Warning: ${warning}`;
  for (const { name, state, views, rebuild_lag, broken_views } of projections) {
    if (state === "rebuilding") {
      const meanwhile = views === "missing" ? "Some of its views are missing" : "Readers get the one before";
      yield `A generation of ${name} has ${counted(rebuild_lag, "record")} left to fold. ${meanwhile} until then.`;
    }
    for (const { project, view, detail } of broken_views)
      yield `${view} of ${project} cannot be rendered: ${detail}`;
  }
  if (projections.some(({ state }) => state === "outdated")) {
    yield "Outdated views were built with other settings or another version than this command has.";
  }
  if (projections.some(({ lag }) => lag > 0))
    yield "If the lag does not fall, check that `afterloop serve` is running.";
  if (projections.some(({ dead_letters }) => dead_letters > 0))
    yield "`afterloop dead-letters` says why records were set aside.";
}
