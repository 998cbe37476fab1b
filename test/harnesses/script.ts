import { join } from "node:path";
import { SUBAGENT_PROMPT } from "./model.js";

export const RULE = { before: "git log --stats", after: "git log --stat" };
export const REWRITE = { match: "echo draft", to: "echo final" };
export const MISTAKE = { before: "ls --colour", after: "ls --color" };

/** How a test shows one call of the log. */
export function lineOf({ type, tool, command, exit_code }) {
  const outcome =
    type === "tool.succeeded" ? "ok" : `failed${exit_code === undefined ? "" : ` ${exit_code}`}`;
  return `${outcome}: ${command ?? tool}`;
}

// A step is a call of the model's, with the lines that the log must gain by the time that it ends.
const shell = (program, command, outcome) => ({
  ...program.shell(command),
  logs: [`${outcome}: ${command}`],
});
const denied = (program, command) => ({ ...program.shell(command), logs: [] });
const tool = (call, outcome = "ok") => ({ ...call, logs: [`${outcome}: ${call.loggedAs ?? call.name}`] });

/** The first command outlives its call and is never polled. The second ends it, and waits for Codex to notice. */
function unpolled(program) {
  const slow = "until [ -e go ]; do sleep 0.1; done; exit 4";
  const release = `touch go; until grep -rq '"exit_code":4' ~/.codex/sessions; do sleep 0.1; done`;
  return [
    { ...program.shell(slow, { yield_time_ms: 250 }), logs: [] },
    { ...program.shell(release), logs: [`failed 4: ${slow}`, `ok: ${release}`] },
  ];
}

/** One of each thing that an agent does. */
export function fullScript(program, repository) {
  const isCodex = program.id === "codex";
  const denial = denied(program, `${RULE.before} -1`);
  const rewrite = {
    ...program.shell(`${REWRITE.match} | rev`),
    logs: isCodex ? [] : [`ok: ${REWRITE.to} | rev`],
  };

  const file = join(repository, "notes.txt");
  const subagent = [
    shell(program, "sh -c 'exit 5'", "failed 5"),
    ...(program.subagentEnding ?? []).map((call) => tool(call)),
  ];
  const delegation = program.delegate(SUBAGENT_PROMPT).map((call) => tool(call));
  delegation.at(-1).logs.unshift(...logsOf(subagent));

  const main = [
    shell(program, "cat notes.txt", "ok"),
    denial,
    rewrite,
    shell(program, MISTAKE.before, "failed 2"),
    shell(program, MISTAKE.after, "ok"),
    shell(program, "no-such-program 2>&1 | tail -1", "failed 0"),
    ...(program.read ? [tool(program.read(file))] : []),
    tool(program.edit(file, "absent"), "failed"),
    tool(program.edit(file, "one")),
    ...delegation,
    ...(isCodex ? unpolled(program) : []),
    shell(program, "sh -c 'exit 3'", "failed 3"),
  ];
  return { main, subagent, denial, rewrite };
}

export function shortScript(program) {
  const denial = denied(program, `${RULE.before} -1`);
  return {
    main: [shell(program, "cat notes.txt", "ok"), denial, shell(program, MISTAKE.before, "failed 2")],
    denial,
  };
}

export const logsOf = (steps) => steps.flatMap(({ logs }) => logs);
