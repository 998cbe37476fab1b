import { existsSync, writeFileSync } from "node:fs";
import type { Failure } from "@afterloop/failures";
import type { Answer, Fields } from "@afterloop/importers";
import { adviceFor } from "@afterloop/lessons";
import { briefingOf } from "./brief.js";
import { type Hook, warn } from "./hook.js";
import { journal } from "./record.js";
import { advisedFile } from "./spool.js";

/** Gives a session the accepted advice for its failure, once for each mistake. */
export async function advise(hook: Hook, calls: Fields[]): Promise<Answer | undefined> {
  const failure = calls.find(({ type }) => type === "tool.failed") as Failure | undefined;
  if (!failure) return undefined;
  const { settings, session } = hook;
  const { advice = [], holdout = 0 } = (await briefingOf(hook, { mustBeFresh: false })) ?? {};
  const advised = adviceFor(failure, advice, { project: settings.project, session, holdout });
  const mistake = advised?.mistakes[0];
  if (!advised || !mistake) return undefined;
  try {
    const mark = advisedFile(settings, session, mistake);
    if (existsSync(mark)) return undefined;
    writeFileSync(mark, "");
  } catch (error) {
    // On a full disk, the session may get it more than once.
    warn("spool", error);
  }
  journal(hook, { type: "advice.given", session, mistake });
  return { context: advised.text };
}
