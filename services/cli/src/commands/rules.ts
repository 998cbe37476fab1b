import { userInfo } from "node:os";
import { type Backend, createLoop, listProjects, openBackend, Reports } from "@afterloop/client/internal";
import { AfterloopError, counted, parseLive } from "@afterloop/events";
import { publish } from "@afterloop/projection";
import {
  type Candidate,
  decisionEvent,
  type Rule,
  type RulesView,
  redirectsProjection,
  ruleFromExample,
  scopeOf,
} from "@afterloop/redirects";
import { shellWord } from "@afterloop/shell";
import { stringify } from "yaml";
import { FOLD_BUDGET_MS, type Globals, settingsFor, withReports } from "../context.js";
import { tryCatchUp } from "../fold.js";
import { report, tell } from "../output.js";

export function list(options: Globals): Promise<number> {
  return withReports(options, async (reports, backend) => {
    const view = await reports.rules();
    report(options, view, describeAll(view, reports.project));
    if (view.candidates.length === 0 && !options.project) await pointToOtherProjects(backend);
    return 0;
  });
}

function diff({ id, shape, before, after, ...pattern }: Rule, status: string): string {
  return `${id}  ${status}  ${shape}, for ${scopeOf(pattern)}\n  - ${before}\n  + ${after}`;
}

function describeCandidate(candidate: Candidate): string {
  const { evidence, backtest } = candidate;
  return `${diff(candidate, candidate.status)}
  ×${evidence.count} across ${counted(evidence.sessions, "session")}. Backtest: stops ${counted(backtest.failures_stopped, "past failure")}, blocks ${backtest.successes_blocked} that worked.`;
}

function describeAll({ candidates, rules }: RulesView, project: string): string {
  const pending = candidates.find(({ status }) => status === "pending");
  const parts = [
    ...candidates.filter(({ status }) => status !== "approved").map(describeCandidate),
    ...rules.map(
      (rule) =>
        `${diff(rule, "active")}\n  Approved by ${rule.by}. Stopped ${counted(rule.stopped, "call")}.`,
    ),
    ...(pending
      ? [`To decide: afterloop rules approve|reject ${pending.id} --project ${shellWord(project)}`]
      : []),
  ];
  return (
    parts.join("\n\n") ||
    `No rules or candidates for ${project}. They come from \`afterloop import\` of transcripts, and from hooks.`
  );
}

async function pointToOtherProjects(backend: Backend): Promise<void> {
  for (const project of await listProjects(backend)) {
    const { candidates } = await new Reports(backend, project).rules();
    const count = candidates.filter(({ status }) => status === "pending").length;
    if (count > 0)
      tell(
        `${project} has ${counted(count, "candidate")}: afterloop rules list --project ${shellWord(project)}`,
      );
  }
}

function find<Found extends Rule>(among: Found[], id: string, what: string, { project }: Reports): Found {
  const found = among.find((rule) => rule.id === id);
  if (found) return found;
  throw new AfterloopError(
    "NOT_FOUND",
    `${project} has no ${what} "${id}"; \`afterloop rules list\` shows the ids`,
  );
}

function decide(
  options: Globals,
  type: Parameters<typeof decisionEvent>[0],
  choose: (view: RulesView, reports: Reports) => Rule,
): Promise<number> {
  return withReports(options, async (reports, backend) => {
    const rule = choose(await reports.rules(), reports);
    const event = parseLive(decisionEvent(type, rule, whoAmI()), {
      project: reports.project,
      now: Date.now(),
    });
    await publish((await backend.ports()).log, [event]);
    await tryCatchUp(backend, [redirectsProjection(backend.settings.redirects)]);
    const status = type.replace("rule.", "");
    report(options, { id: rule.id, status }, diff(rule, status));
    return 0;
  });
}

/** A container's user may have no name. */
function whoAmI(): string {
  try {
    return userInfo().username;
  } catch {
    return "unknown";
  }
}

export function approve(options: Globals, id: string): Promise<number> {
  return decide(options, "rule.approved", ({ candidates }, reports) =>
    find(candidates, id, "candidate", reports),
  );
}

export function reject(options: Globals, id: string): Promise<number> {
  return decide(options, "rule.rejected", ({ candidates }, reports) =>
    find(candidates, id, "candidate", reports),
  );
}

export function revoke(options: Globals, id: string): Promise<number> {
  return decide(options, "rule.revoked", ({ rules }, reports) => find(rules, id, "active rule", reports));
}

export function add(options: Globals, before: string, after: string): Promise<number> {
  const rule = ruleFromExample(before, after);
  return decide(options, "rule.added", () => rule);
}

export function graduate(options: Globals, id: string): Promise<number> {
  return withReports(options, async (reports) => {
    const { match, flag, in_bundle, to } = find((await reports.rules()).rules, id, "active rule", reports);
    const lines = {
      redirects: { rewrite: [{ id, match: match.join(" "), flag, in_bundle, to: to.join(" ") }] },
    };
    tell(`To correct the command instead of denying it, add this to ${reports.settings.file}:\n`);
    report(options, lines, stringify(lines, { version: "1.1" }).trimEnd());
    return 0;
  });
}

export async function check(options: Globals, words: string[]): Promise<number> {
  const loop = createLoop(await openBackend(settingsFor(options)), FOLD_BUDGET_MS);
  try {
    const verdict = await loop.checkCommand(
      words.length === 1 ? (words[0] as string) : words.map(shellWord).join(" "),
    );
    report(options, verdict, verdict.decision === "pass" ? "pass" : `${verdict.decision}: ${verdict.reason}`);
  } finally {
    await loop.close();
  }
  return 0;
}
