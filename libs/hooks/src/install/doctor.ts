import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { locate, type Place } from "@afterloop/config";
import { counted, messageOf } from "@afterloop/events";
import { type Fields, fieldsOf } from "@afterloop/importers";
import { HARNESSES } from "@afterloop/known-sources/harnesses";
import { listFirings } from "../session.js";
import { describeLoss, SPOOL_LIMIT } from "../spool/limit.js";
import { spooledFiles } from "../spool/send.js";
import { filesIn, problemFile, spoolFolder } from "../spool/spool.js";
import { isInstalledIn, isInUse, userFolderOf } from "./install.js";
import { ourHooks, settingsIn } from "./settings-file.js";

type Named = (typeof HARNESSES)[number];

export interface HarnessHealth {
  id: string;
  name: string;
  found: boolean;
  /** `outdated` hooks lack an event, or name another copy of Node or of Afterloop. */
  hooks: "installed" | "outdated" | "missing" | "unreadable";
  file?: string;
  /** Absent without hooks. True for a harness that asks for no trust. */
  trusted?: boolean;
  last_fired?: number;
  next?: string;
}

export interface Examination {
  harnesses: HarnessHealth[];
  /** The counts are of files: one for each call of a hook. */
  spool: { folder: string; waiting: number; rejected: number; problem?: string };
  next: string[];
}

/** Only reads files, so it answers while the log is away. `program` is what `init` would have the hooks run. */
export async function examine(owner: Place, program: string[]): Promise<Examination> {
  const firings = listFirings(owner);
  const harnesses = await Promise.all(
    HARNESSES.map((harness) =>
      healthOf(harness, program, firings.find((one) => one.harness === harness.id)?.time),
    ),
  );
  const note = problemFile(owner);
  const spool = {
    folder: spoolFolder(owner),
    waiting: spooledFiles(owner).length,
    rejected: filesIn(owner, () => ".rejected").length,
    problem: existsSync(note) ? readFileSync(note, "utf8") : undefined,
  };
  const next = [
    ...owner.warnings,
    ...harnesses.map((one) => one.next),
    !harnesses.some(({ found }) => found) &&
      "No coding agent was found. To install hooks all the same: afterloop init --harness <name>",
    spool.waiting > 0 &&
      spool.problem &&
      `The spool cannot be sent. It keeps the newest ${counted(SPOOL_LIMIT.files, "file")} until this is fixed: ${spool.problem}`,
    describeLoss(owner),
    spool.rejected > 0 &&
      `${counted(spool.rejected, "file")} in ${spool.folder} did not hold valid events. Read or delete the *.rejected files.`,
  ];
  return { harnesses, spool, next: next.flatMap((step) => step || []) };
}

async function healthOf(harness: Named, program: string[], last_fired?: number): Promise<HarnessHealth> {
  const { id, name, files, trust } = harness;
  const [{ root, home: repository }, userFolder] = [locate(process.cwd()), userFolderOf(harness)];
  const userFile = join(userFolder, files.user);
  const file = [...files.repository.map((one) => join(root, one)), userFile].find((path) =>
    isInstalledIn(path, harness),
  );
  const found = file !== undefined || isInUse(harness) || isOnPath(id);
  const known = { id, name, found, last_fired };
  const init = `afterloop init --harness ${id}${file === userFile ? " --user" : ""}`;
  if (!file)
    return { ...known, hooks: "missing", next: found ? `Install the hooks of ${name}: ${init}` : undefined };
  try {
    const hooks = stateOf(readFileSync(file, "utf8"), harness, program);
    const trusted = (await trust?.isGiven({ file, repository, userFolder, env: process.env, read })) ?? true;
    const steps = [
      hooks === "outdated" && `Bring the hooks of ${name} up to date: ${init}`,
      !trusted && `${name} skips the hooks until you ${trust?.steps}.`,
      !known.last_fired &&
        `No hook of ${name} has recorded anything here in the last week. Start a new session, and have it run a command.`,
    ];
    return { ...known, hooks, file, trusted, next: steps.find(Boolean) || undefined };
  } catch (error) {
    return { ...known, hooks: "unreadable", file, next: `Mend the settings of ${name}: ${messageOf(error)}` };
  }
}

function stateOf(text: string, { plugin, moments }: Named, program: string[]): HarnessHealth["hooks"] {
  const hooks = plugin ? undefined : ourHooks(text);
  const hasEvery = !hooks || hooks.length >= Object.keys(moments).length;
  const isThisCopy = program.every((path) => text.includes(JSON.stringify(path).slice(1, -1)));
  return hasEvery && isThisCopy ? "installed" : "outdated";
}

function read(path: string): Fields {
  return existsSync(path) ? fieldsOf(settingsIn(readFileSync(path, "utf8"))) : {};
}

function isOnPath(program: string): boolean {
  return (process.env.PATH ?? "").split(delimiter).some((folder) => existsSync(join(folder, program)));
}
