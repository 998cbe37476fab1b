import { startGateway } from "@afterloop/gateway";
import { runProjections } from "@afterloop/projector";
import { chooseProjections, type Globals, settingsFor, withBackend } from "../context.js";
import { untilInterrupted } from "../signals.js";

export async function run(options: Globals & { only?: string[]; port?: number }): Promise<number> {
  const settings = settingsFor(options);
  const projections = chooseProjections(settings, options.only);
  const signal = untilInterrupted();
  await withBackend(settings, async (backend) => {
    const gateway = await startGateway(backend, options);
    backend.logger.info(
      { url: gateway.url, backend: backend.kind, projections: projections.map(({ name }) => name) },
      "serving",
    );
    try {
      await runProjections(projections, await backend.ports(), signal);
    } finally {
      await gateway.close();
    }
  });
  return 0;
}
