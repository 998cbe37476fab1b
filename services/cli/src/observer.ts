// All that `afterloop hook` does apart from the gate: it records what happened, and briefs a new session.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { allProjections, type Backend, createLoop, openBackend, Reports } from "@afterloop/client/internal";
import { SnapshotKeeper } from "@afterloop/client/snapshot";
import { loadSettings } from "@afterloop/config";
import { counted, digest, type Event, messageOf, parseLive } from "@afterloop/events";
import { claudeCall, claudeOutcome, readRolloutTail } from "@afterloop/importers";
import { withhold } from "@afterloop/lessons";
import { withDeadline } from "@afterloop/projection";
import { catchUp } from "@afterloop/projector";
import type { HookAnswer, HookFlags, HookInput } from "./hook/input.js";
import { spool, spoolFolder } from "./spool.js";
import { spooledFiles, unspool } from "./unspool.js";
import { parseTime } from "./usage.js";

/** How long to try the log before leaving events in the spool. A harness waits for the two session hooks. */
const SEND_BUDGET_MS = 3000;
const BLOCKING_SEND_BUDGET_MS = 800;

export async function observe(input: HookInput, flags: HookFlags): Promise<HookAnswer> {
  const { hook_event_name: name = "", session_id: session } = input;
  if (!session || !/^(Session(Start|End)|PostToolUse(Failure)?|Stop)$/.test(name)) return undefined;
  const backend = await openBackend(loadSettings({ flags, cwd: input.cwd, forHook: true }));
  if (name === "SessionStart") {
    const now = flags.now === undefined ? undefined : parseTime(String(flags.now));
    const answer = await brief(backend, session, now);
    await refreshSnapshot(backend);
    return answer;
  }

  const isCodex = input.turn_id !== undefined;
  const own = isCodex
    ? await keepCodexCalls(backend, input, session)
    : keep(backend, claudeEvents(input, session));
  if (name !== "SessionEnd") {
    await send(backend, own, SEND_BUDGET_MS);
    await refreshSnapshot(backend);
  } else {
    rmSync(cursorPath(backend, session), { force: true });
    await send(
      backend,
      [...own, ...keep(backend, [{ type: "session.ended", session }])],
      BLOCKING_SEND_BUDGET_MS,
    );
  }
  return undefined;
}

/** Spares the next gate the store. If this fails, that gate reports why. */
async function refreshSnapshot({ settings, store }: Backend): Promise<void> {
  const { data, streaming, project, readDeadlineMs } = settings;
  await new SnapshotKeeper({ data, ...streaming }, store).refresh(project, readDeadlineMs).catch(() => {});
}

async function brief(backend: Backend, session: string, now: number | undefined): Promise<HookAnswer> {
  const [selected, rules] = await Promise.all([
    createLoop(backend, BLOCKING_SEND_BUDGET_MS).lessons({ stage: "session", now }),
    withDeadline(new Reports(backend).rules(), backend.settings.readDeadlineMs, () => undefined).catch(
      () => undefined,
    ),
  ]);
  // The loop would journal this itself, but not through the spool.
  const block = withhold(selected, backend.settings.lessons.holdout, backend.settings.project, session);
  const started = {
    type: "session.started",
    session,
    lessons: block.lessons.map(({ id }) => id),
    held_out: block.heldOut,
  };
  await send(backend, keep(backend, [started]), BLOCKING_SEND_BUDGET_MS);

  const waiting = rules?.candidates.filter(({ status }) => status === "pending").length;
  const inbox =
    waiting &&
    `Afterloop has ${counted(waiting, "redirect rule")} waiting for the user's decision; they can run \`afterloop rules list\`.`;
  const additionalContext = [block.text, inbox].filter(Boolean).join("\n\n");
  return additionalContext ? { additionalContext } : undefined;
}

function claudeEvents(input: HookInput, session: string): object[] {
  const { hook_event_name: name, tool_use_id = crypto.randomUUID() } = input;
  if (!name?.startsWith("PostToolUse") || input.is_interrupt) return [];
  const call = claudeCall(session, tool_use_id, input.tool_name, input.tool_input);
  const event = claudeOutcome(
    call,
    name === "PostToolUseFailure" ? (input.error ?? "") : undefined,
    input.tool_response,
  );
  return event ? [event] : [];
}

/** Holds the ids that were last read from a session's rollout. Losing it only sends them again. */
function cursorPath({ settings }: Backend, session: string): string {
  return join(spoolFolder(settings.data), `${digest(session, 16)}.cursor`);
}

/** A rollout lags behind its hooks, so each one picks up what is new, and `Stop` the rest. */
async function keepCodexCalls(
  backend: Backend,
  { transcript_path }: HookInput,
  session: string,
): Promise<string[]> {
  if (!transcript_path || !existsSync(transcript_path)) return [];
  const cursor = cursorPath(backend, session);
  const sent = new Set(existsSync(cursor) ? readFileSync(cursor, "utf8").split("\n") : []);
  const events = await readRolloutTail(transcript_path, session);
  const files = keep(
    backend,
    events.filter(({ id }) => !sent.has(String(id))),
  );
  if (files.length > 0) writeFileSync(cursor, events.map(({ id }) => id).join("\n"));
  return files;
}

/** Scrubs the events and spools them. */
function keep({ settings }: Backend, inputs: object[]): string[] {
  const events: Event[] = inputs.map((input) =>
    parseLive(input, { project: settings.project, now: Date.now() }),
  );
  return events.length > 0 ? [spool(settings.data, events)] : [];
}

/** Also sends what earlier hooks left behind, but not what others are still sending. */
async function send(backend: Backend, own: string[], budgetMs: number): Promise<void> {
  const abandoned = Date.now() - SEND_BUDGET_MS;
  const files = spooledFiles(backend.settings.data).filter(
    (name) => own.includes(name) || Number.parseInt(name, 10) <= abandoned,
  );
  if (files.length === 0) return;
  const work = async (): Promise<void> => {
    await unspool(backend, files);
    if (backend.kind === "embedded")
      await catchUp(
        backend,
        allProjections(backend.settings).filter(({ topic }) => topic === "tools"),
      );
  };
  try {
    await withDeadline(work(), budgetMs, () => {
      throw new Error(`not done within ${budgetMs} ms`);
    });
  } catch (error) {
    backend.logger.warn(
      { reason: messageOf(error) },
      "the events are kept, and the next hook goes on with them",
    );
  }
}
