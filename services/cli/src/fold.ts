import type { Backend } from "@afterloop/client/internal";
import { allProjections } from "@afterloop/client/internal";
import { messageOf } from "@afterloop/events";
import { catchUp } from "@afterloop/projector";
import { tell } from "./output.js";
import { withFoldProgress } from "./progress.js";
import { spooledFiles, unspool } from "./unspool.js";

/** For a command whose own work stands even if the views cannot be brought up to date. */
export async function tryCatchUp(
  backend: Backend,
  projections = allProjections(backend.settings),
  signal?: AbortSignal,
): Promise<void> {
  try {
    await unspool(backend);
    await withFoldProgress((onProgress) => catchUp(backend, projections, { onProgress, signal }));
  } catch (error) {
    tell(`The views are behind the log: ${messageOf(error)}`);
  }
}

/** Does the folding that no server will: all of it on the embedded backend, else what hooks left behind. */
export async function freshen(backend: Backend): Promise<void> {
  if (backend.kind === "embedded" || spooledFiles(backend.settings.data).length > 0)
    await tryCatchUp(backend);
}
