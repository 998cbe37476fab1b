import { type Backend, listProjects, Reports } from "@afterloop/client/internal";
import { counted } from "@afterloop/events";
import { servedLanes, statusOf } from "@afterloop/projection";
import { foldVariants, rebuild, verifyAll, withScratchStore } from "@afterloop/projector";
import { adviceOf, type Change, changesBetween } from "../backtest.js";
import { chooseProjections, type Globals, settingsFor, withBackend } from "../context.js";
import { report, table } from "../output.js";
import { withFoldProgress } from "../progress.js";
import { UsageError } from "../usage.js";

interface Options extends Globals {
  only?: string[];
  verify?: boolean;
  until?: number;
  with?: string;
}

export function run(options: Options): Promise<number> {
  if (options.with === "") throw new UsageError("--with needs the path of a settings file");
  return withBackend(settingsFor(options), (backend) => {
    if (options.verify) return verify(options, backend);
    if (options.with !== undefined) return backtest(options, backend);
    return options.until === undefined ? replay(options, backend) : showPast(options, backend, options.until);
  });
}

async function replay(options: Options, backend: Backend): Promise<number> {
  const chosen = chooseProjections(backend.settings, options.only);
  const ports = await backend.ports();
  const began = performance.now();
  await withFoldProgress((onProgress) => rebuild(backend, chosen, onProgress));
  const seconds = Math.round(performance.now() - began) / 1000;
  const projections = await Promise.all(chosen.map((projection) => statusOf(projection, ports)));
  const lines = projections.map(
    ({ name, records, dead_letters }) =>
      `Rebuilt ${name} from ${counted(records, "record")}${dead_letters > 0 ? ` (${counted(dead_letters, "dead letter")})` : ""}`,
  );
  report(options, { projections, seconds }, lines.join("\n"));
  return 0;
}

async function verify(options: Options, backend: Backend): Promise<number> {
  const chosen = chooseProjections(backend.settings, options.only);
  const result = await withFoldProgress((onProgress) => verifyAll(backend, chosen, onProgress));
  const ok = result.differences.length === 0;
  const lines = [
    ...result.differences.map(
      ({ projection, project, view, problem }) => `${view ? `${view} of ${project}` : projection} ${problem}`,
    ),
    ok
      ? `All ${counted(result.views, "view")} equal a fresh fold.`
      : "`afterloop replay` rebuilds the views.",
    ...(result.lag > 0
      ? [`Up to ${counted(result.lag, "record")} that a consumer has yet to fold were left out.`]
      : []),
  ];
  report(options, { ok, ...result }, lines.join("\n"));
  return ok ? 0 : 1;
}

function showPast(options: Options, backend: Backend, until: number): Promise<number> {
  const { settings } = backend;
  const projections = chooseProjections(settings, options.only);
  return withScratchStore(async (store) => {
    await withFoldProgress((onProgress) =>
      foldVariants(backend, [{ settings, projections, store }], until, onProgress),
    );
    const views: Record<string, unknown> = {};
    for (const lane of (await Promise.all(projections.map(({ name }) => servedLanes(store, name)))).flat()) {
      for (const { project, view } of await store.views(lane)) {
        if (project === settings.project)
          views[view] = JSON.parse((await store.view(project, view)) ?? "null");
      }
    }
    const advice = await adviceOf(new Reports({ store, settings }, settings.project, options.now ?? until));
    const at = new Date(until).toISOString();
    const text = table(advice.map(Object.values)) || "No lesson, finding or candidate.";
    report(
      options,
      { project: settings.project, until: at, advice, views },
      `${settings.project} as of ${at}\n\n${text}`,
    );
    return 0;
  });
}

function backtest(options: Options, backend: Backend): Promise<number> {
  return withScratchStore((first) =>
    withScratchStore(async (second) => {
      const variantOf = (settings: Backend["settings"], store: Backend["store"]) => ({
        settings,
        store,
        projections: chooseProjections(settings, options.only),
      });
      const [now, then] = [
        variantOf(backend.settings, first),
        variantOf(settingsFor({ ...options, config: options.with }), second),
      ];
      await withFoldProgress((onProgress) => foldVariants(backend, [now, then], options.until, onProgress));
      const clock = options.now ?? options.until;
      const changes: Change[] = [];
      for (const project of options.project ? [backend.settings.project] : await listProjects(now)) {
        changes.push(
          ...(await changesBetween(new Reports(now, project, clock), new Reports(then, project, clock))),
        );
      }
      const lines = changes.map(({ project, kind, id, before, after }) =>
        [`${project}: ${kind} ${id}`, before && `  - ${before}`, after && `  + ${after}`]
          .filter(Boolean)
          .join("\n"),
      );
      report(options, { changes }, lines.join("\n") || "No lesson, finding or candidate would differ.");
      return 0;
    }),
  );
}
