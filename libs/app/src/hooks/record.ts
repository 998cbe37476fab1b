import { existsSync } from "node:fs";
import { locate } from "@afterloop/config";
import { scrub } from "@afterloop/events";
import { type Fields, type HookInput, inRepository, type Moment, stringOf } from "@afterloop/importers";
import { follow } from "./following.js";
import { type Hook, warn } from "./hook.js";
import { noteFired, spool } from "./spool.js";
import { wake } from "./wake.js";

/** More than the log keeps of any field, and its scrubber's margin. */
const MAX_TEXT_LENGTH = 10_000;
/** Under the timeout that `init` gives a session's end. */
const FAREWELL_MS = 2000;

/** Spools the calls that the hook is told of, and names the transcripts that may hold more. Gives those calls. */
export async function record(hook: Hook, moment: Moment, input: HookInput): Promise<Fields[]> {
  const { settings, session, harness } = hook;
  const { root } = locate(hook.beganIn);
  const calls = (moment === "after" && harness.callsIn?.(input, session)) || [];
  const events =
    moment === "end" ? [{ type: "session.ended", session }] : calls.map((call) => inRepository(call, root));
  try {
    const file = keep(hook, events);
    const ids = calls.map(({ id }) => String(id));
    const named = [input.transcript_path, input.agent_transcript_path].map(stringOf);
    for (const path of [...named, ...(harness.otherTranscripts?.(input) ?? [])])
      if (path) follow(settings, { path, root }, ids);
    handOn(hook);
    // The machine may go with the session, as a CI runner does.
    const hasServer = !settings.isLogWithheld && (settings.url || settings.brokers);
    if (moment === "end" && file && hasServer) await untilSent(file);
  } catch (error) {
    // On a full disk the agent still gets its advice. The call is read from the transcript later.
    warn("spool", error);
  }
  return calls;
}

/** For what Afterloop itself did. Its answer stands even if this fails. */
export function journal(hook: Hook, event: Fields): void {
  try {
    keep(hook, [event]);
    handOn(hook);
  } catch (error) {
    warn("journal", error);
  }
}

/** The time is the process's start: of hooks that run at once, that is the nearest to the harness's order. */
function keep({ settings }: Hook, events: Fields[]): string | undefined {
  const stamp = { project: settings.project, time: Math.floor(Date.now() - 1000 * process.uptime()) };
  return (
    events[0] &&
    spool(
      settings,
      events.map((event) => ({ ...stamp, ...scrubbed(event) })),
    )
  );
}

function handOn({ settings, harness, flags, cwd, beyond }: Hook): void {
  noteFired(settings, harness.id);
  wake({ flags, cwd, program: beyond.background }, settings);
}

async function untilSent(file: string): Promise<void> {
  const until = Date.now() + FAREWELL_MS;
  while (existsSync(file) && Date.now() < until) await new Promise((resolve) => setTimeout(resolve, 20));
}

function scrubbed(event: Fields): Fields {
  const clean = (value: unknown): unknown =>
    typeof value === "string" ? scrub(value.slice(0, MAX_TEXT_LENGTH)) : value;
  const { command, error, cwd } = event;
  return { ...event, command: clean(command), error: clean(error), cwd: clean(cwd) };
}
