import { Analyst, endpointOf, watch } from "@afterloop/analyst";
import { startGateway } from "@afterloop/gateway";
import { persist, runProjections } from "@afterloop/projector";
import { chooseProjections, type Globals, settingsFor, withBackend } from "../context.js";
import { untilInterrupted } from "../signals.js";

const ANALYST = "analyst";

export async function run(
  options: Globals & { only?: string[]; host?: string; port?: number },
): Promise<number> {
  const settings = settingsFor(options);
  const named = options.only?.filter((name) => name !== ANALYST);
  const projections = named?.length === 0 ? [] : chooseProjections(settings, named);
  const endpoint = endpointOf(settings.retro);
  const signal = untilInterrupted();
  await withBackend(settings, async (backend) => {
    const { logger, store } = backend;
    const gateway = await startGateway(backend, projections, options);
    logger.info(
      { url: gateway.url, backend: backend.kind, projections: projections.map(({ name }) => name) },
      "serving",
    );
    const tasks = [runProjections(backend, projections, signal, gateway.metrics.onCommit)];
    if (typeof endpoint !== "string" && (options.only?.includes(ANALYST) ?? true)) {
      const analyst = new Analyst(backend, endpoint);
      gateway.metrics.includeAnalyst(analyst.counters);
      tasks.push(persist(ANALYST, (onStep) => watch(analyst, store, signal, onStep), logger, signal));
    }
    if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve));
    await Promise.all([gateway.close(), ...tasks]);
    logger.info({}, "stopped");
  });
  return 0;
}
