import { Analyst, endpointOf, watch } from "@afterloop/analyst";
import { startGateway } from "@afterloop/gateway";
import { persist, runProjections } from "@afterloop/projector";
import { chooseProjections, type Globals, settingsFor, withBackend } from "../context.js";
import { untilInterrupted } from "../signals.js";

const ANALYST = "analyst";

export async function run(options: Globals & { only?: string[]; port?: number }): Promise<number> {
  const settings = settingsFor(options);
  const projections = options.only?.every((name) => name === ANALYST)
    ? []
    : chooseProjections(
        settings,
        options.only?.filter((name) => name !== ANALYST),
      );
  const endpoint = endpointOf(settings.retro);
  const signal = untilInterrupted();
  await withBackend(settings, async (backend) => {
    const analyst =
      typeof endpoint !== "string" && (options.only?.includes(ANALYST) ?? true)
        ? new Analyst(backend, endpoint)
        : undefined;
    const gateway = await startGateway(backend, options);
    backend.logger.info(
      { url: gateway.url, backend: backend.kind, projections: projections.map(({ name }) => name) },
      "serving",
    );
    try {
      await Promise.all([
        runProjections(projections, await backend.ports(), signal),
        analyst &&
          persist(ANALYST, (onStep) => watch(analyst, backend.store, signal, onStep), backend.logger, signal),
      ]);
    } finally {
      await gateway.close();
    }
  });
  return 0;
}
