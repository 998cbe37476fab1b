// An episode runs from a failure until its session has recovered.
import type { Event } from "@afterloop/events";
import { type Kind, type Signature, workOf } from "@afterloop/failures";
import { BUILDS_BY_ITSELF, segmentsOf } from "@afterloop/shell";
import { type Failed, type Fix, isSameJob, remedyOf, replacementOf, variablesIn } from "./fixes.js";
import { durationOf } from "./groups.js";

/** A session that has not recovered by then has given up, or gone on to something else. */
const MAX_CALLS = 20;
/** Of a pause between two calls, no more is the agent's own time. */
const MAX_THINKING_MS = 60_000;
const MAX_WORDS = 30;
const MAX_WORD_LENGTH = 100;
const EDITING_TOOL = /edit|write|patch|replace/i;
const EDITS_IN_PLACE = /\b(sed|perl) (-\w+ )*-\w*i|\bgit (apply|checkout|restore|stash|reset|merge|rebase)\b/;

/** These end when their command works. Any other ends with the next call that succeeds, or the next edit. */
const ABOUT_A_COMMAND: ReadonlySet<Kind> = new Set([
  ...([
    "command_not_found",
    "missing_script",
    "unknown_subcommand",
    "unknown_option",
    "extra_argument",
  ] as const),
  ...(["missing_variable", "missing_python_module", "missing_package", "missing_program_file"] as const),
  ...(["missing_tool", "missing_browser", "managed_python", "dirty_tree", "error", "check"] as const),
]);

export type ToolEvent = Event<"tool.failed" | "tool.succeeded">;

export interface Episode
  extends Pick<Signature, "id" | "kind" | "subject" | "head" | "words" | "isUnformatted"> {
  /** Of its latest call. */
  time: number;
  /** Since the failure, without its repeats. */
  calls: number;
  ms: number;
  hasEdits?: true;
  /** The latest of each kind that has run since the failure last occurred. */
  remedies: Fix[];
  /** The keys of the variables and remedies that the failing line had itself. */
  tried: string[];
}

export function openEpisode(
  { id, kind, subject, head, words, isUnformatted }: Signature,
  event: ToolEvent,
): Episode {
  const { command = "", tool } = event;
  const work = workOf(command, tool);
  const before = work.slice(
    0,
    Math.max(
      0,
      work.findIndex((one) => one.words === words),
    ),
  );
  return {
    id,
    kind,
    subject,
    head,
    isUnformatted,
    time: event.time,
    calls: 0,
    ms: 0,
    remedies: [],
    words: words?.slice(0, MAX_WORDS).map((word) => word.slice(0, MAX_WORD_LENGTH)),
    tried: [...variablesIn(command), ...before.flatMap((one) => remedyOf(one.words) ?? [])].map(
      ({ key }) => key,
    ),
  };
}

/** Takes in the session's next call, which has another signature if it failed. Undefined while the episode goes on. */
export function follow(
  episode: Episode,
  event: ToolEvent,
  failure: Signature | undefined,
): { isRecovered: boolean; fix?: Fix } | undefined {
  if (event.time < episode.time) return undefined;
  const ownMs = durationOf(event);
  episode.ms += Math.min(Math.max(0, event.time - episode.time - (event.duration_ms ?? 0)), MAX_THINKING_MS);
  episode.time = event.time;
  const ending = endingOf(episode, event, failure);
  if (ending) return { isRecovered: true, ...ending };
  episode.ms += ownMs;
  return ++episode.calls < MAX_CALLS ? undefined : { isRecovered: false };
}

function endingOf(
  episode: Episode,
  event: ToolEvent,
  failure: Signature | undefined,
): { fix?: Fix } | undefined {
  const { command, tool } = event;
  const isEdit = !failure && command === undefined && EDITING_TOOL.test(tool);
  if (episode.kind.includes("edit")) return isEdit ? {} : undefined;
  if (!episode.words || !ABOUT_A_COMMAND.has(episode.kind)) return failure ? undefined : {};
  if (isEdit || (command && (EDITS_IN_PLACE.test(command) || segmentsOf(command, tool)?.writesFile)))
    episode.hasEdits = true;
  if (command === undefined) return undefined;

  const failed = episode as Failed;
  for (const variable of variablesIn(command)) noteRemedy(episode, variable);
  for (const { words, proven } of workOf(command, tool)) {
    const isCulprit = words.join(" ") === failure?.words?.join(" ");
    // A command that fails for another reason has still got past this one.
    const hasRun =
      !isCulprit || (episode.kind !== "check" && /^(check|error|work)$/.test(failure?.kind ?? ""));
    const mayReplace = hasRun && (!episode.hasEdits || !/^(check|error)$/.test(episode.kind));
    const fix = mayReplace ? replacementOf(failed, words) : undefined;
    if (fix) return { fix };
    if (hasRun && isSameJob(failed, words)) {
      // Behind a pipe it may only have been run again to read its errors.
      if (proven || episode.hasEdits || episode.remedies[0]) return { fix: decisiveRemedy(episode) };
    } else if (!isCulprit) {
      const remedy = remedyOf(words);
      if (remedy) noteRemedy(episode, remedy);
      if (remedy?.how === "format" && episode.isUnformatted) return { fix: remedy };
    }
    if (isCulprit) break;
  }
  return undefined;
}

function noteRemedy(episode: Episode, remedy: Fix): void {
  const { kind, subject, tried } = episode;
  if (tried.includes(remedy.key)) return;
  if (remedy.how === "variable" && kind === "missing_variable" && remedy.key !== subject) return;
  const makesProgram = kind === "missing_program_file" || kind === "command_not_found";
  if (remedy.how === "build" && !makesProgram && BUILDS_BY_ITSELF.test(remedy.key.split(" ")[0] ?? ""))
    return;
  episode.remedies = [...episode.remedies.filter(({ how }) => how !== remedy.how), remedy];
}

/** Where the code was edited too, the edit is taken to be the fix, unless the error itself says what was lacking. */
function decisiveRemedy({ kind, hasEdits, remedies }: Episode): Fix | undefined {
  const wanted: Partial<Record<Kind, Fix["how"][]>> = {
    check: hasEdits ? [] : ["install", "format", "build", "start", "activate", "variable"],
    error: hasEdits ? [] : ["install", "build", "start", "activate", "variable"],
    command_not_found: ["activate", "install", "build"],
    missing_tool: ["install"],
    missing_browser: ["install"],
    missing_package: ["build", "install"],
    missing_python_module: ["activate", "install", "variable"],
    missing_program_file: ["build", "install"],
    missing_variable: ["variable"],
  };
  return wanted[kind]?.map((how) => remedies.find((one) => one.how === how)).find(Boolean);
}
