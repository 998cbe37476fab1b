import { counted } from "@afterloop/events";
import { statusOf } from "@afterloop/projection";
import { rebuild } from "@afterloop/projector";
import { chooseProjections, type Globals, settingsFor, withBackend } from "../context.js";
import { report } from "../output.js";
import { withFoldProgress } from "../progress.js";

export async function run(options: Globals & { only?: string[] }): Promise<number> {
  const settings = settingsFor(options);
  const chosen = chooseProjections(settings, options.only);
  const projections = await withBackend(settings, async (backend) => {
    await withFoldProgress((onProgress) => rebuild(backend, chosen, onProgress));
    const ports = await backend.ports();
    return Promise.all(chosen.map((projection) => statusOf(projection, ports)));
  });
  const lines = projections.map(
    ({ name, records, dead_letters }) =>
      `Rebuilt ${name} from ${counted(records, "record")}${dead_letters > 0 ? ` (${counted(dead_letters, "dead letter")})` : ""}`,
  );
  report(options, { projections }, lines.join("\n"));
  return 0;
}
