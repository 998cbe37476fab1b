// A dump holds events only. Its erasures go in a file beside it, so that a restored log keeps erased sessions out too.
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { AfterloopError, messageOf } from "@afterloop/events";
import { copyErasures } from "@afterloop/projection";
import { z } from "zod";
import type { App } from "../app.js";
import type { LocalApp } from "../local/app.js";

/** The names are digests. */
export const dumpedErasures = z.array(
  z.object({ project: z.string(), session: z.string().optional(), time: z.number().optional() }),
);

const fileBeside = (dump: string): string => `${dump}.erasures`;

export function writeErasures(dump: string, erasures: z.output<typeof dumpedErasures>): Promise<void> {
  return writeFile(fileBeside(dump), JSON.stringify(erasures), { mode: 0o600, flush: true });
}

export async function restoreErasures(
  app: App,
  dump: string,
  onRejected: (message: string) => void,
): Promise<void> {
  const file = fileBeside(dump);
  if (!existsSync(file)) return;
  if (app.kind === "remote") return onRejected(`${file}: erasures can be restored only at the server`);
  const erasures = await readFile(file)
    .then((bytes) => dumpedErasures.parse(JSON.parse(new TextDecoder().decode(bytes))))
    .catch((error) => {
      throw new AfterloopError("BAD_REQUEST", `${file} is not as \`dump\` wrote it: ${messageOf(error)}`);
    });
  await copyErasures(erasures, (await (app as LocalApp).backend.ports()).log);
}
