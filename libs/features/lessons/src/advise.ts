import type { Advice } from "@afterloop/descriptors";
import { excerptOf, type Failure, lessonIdOf, signatureOf } from "@afterloop/failures";
import { isHeldOut } from "./holdout.js";

/** The most that the log keeps of an error. */
const LOGGED_LENGTH = 2000;

export interface Advised {
  /** Ready for a prompt; empty when there is no advice. */
  text: string;
  mistakes: string[];
}

/** The accepted advice for a failure, unless the holdout keeps it from this session. */
export function adviceFor(
  failure: Failure,
  advice: readonly Advice[],
  { project, session, holdout }: { project: string; session?: string; holdout: number },
): Advised | undefined {
  if (advice.length === 0) return undefined;
  const { error = "", command } = failure;
  // A harness's error was logged as an excerpt, and a producer's as it is.
  const errors = [excerptOf(error, { isShell: command !== undefined }), error.slice(0, LOGGED_LENGTH)];
  for (const text of new Set(errors)) {
    const { id } = signatureOf({ ...failure, error: text });
    const found = advice.find((one) => one.id === lessonIdOf(id));
    if (!found) continue;
    if (session !== undefined && isHeldOut(found.id, holdout, project, session.trim())) return undefined;
    return { text: `This is a known mistake in this project. ${found.text}`, mistakes: [id] };
  }
  return undefined;
}
