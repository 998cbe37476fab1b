import type { Advice } from "@afterloop/descriptors";
import { scrub } from "@afterloop/events";
import { excerptOf, type Failure, lessonIdOf, signatureOf } from "@afterloop/failures";
import { isHeldOut } from "./holdout.js";

/** The most that the log keeps of an error. */
const LOGGED_LENGTH = 2000;
const LOGGED_COMMAND_LENGTH = 4000;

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
  const { error = "" } = failure;
  const command = failure.command && scrub(failure.command.slice(0, LOGGED_COMMAND_LENGTH));
  const start = error.slice(0, LOGGED_LENGTH);
  // A harness's error was logged as an excerpt, and a producer's whole. Advice may also date from a log that kept home folders.
  const forms = [
    { command, error: excerptOf(error, { isShell: command !== undefined }) },
    { command, error: scrub(start) },
    { error: start },
  ];
  for (const form of forms) {
    const { id } = signatureOf({ ...failure, ...form });
    const found = advice.find((one) => one.id === lessonIdOf(id));
    if (!found) continue;
    if (session !== undefined && isHeldOut(found.id, holdout, project, session.trim())) return undefined;
    return { text: `This is a known mistake in this project. ${found.text}`, mistakes: [id] };
  }
  return undefined;
}
