import { Argument, Command, Option } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { parseCount, parseNames, parseTime } from "./usage.js";

/** Resolves to the exit code. */
type Handler = (options: never, ...args: never[]) => Promise<number>;

/** Loads a command only when it runs, so that none pays for another's dependencies. */
function lazily<Name extends string = "run">(
  load: () => Promise<Record<NoInfer<Name>, Handler>>,
  name: Name = "run" as Name,
): (this: Command) => Promise<void> {
  return async function () {
    const run = (await load())[name];
    process.exitCode = await run(this.optsWithGlobals() as never, ...(this.processedArgs as never[]));
  };
}

function addRuleCommands(rules: Command): void {
  const load = () => import("./commands/rules.js");
  rules
    .command("list", { isDefault: true })
    .description("show the candidates and the active rules")
    .action(lazily(load, "list"));
  for (const [name, description] of [
    ["approve", "have the gate deny a candidate's command"],
    ["reject", "never propose this candidate again"],
    ["revoke", "withdraw an active rule"],
    ["graduate", "print the lines for afterloop.yaml that make a rule rewrite instead of deny"],
  ] as const) {
    rules.command(name).description(description).argument("<id>", "as listed").action(lazily(load, name));
  }
  rules
    .command("add")
    .description("make a rule from one example")
    .argument("<before>", 'a command that fails, such as "npm build"')
    .argument("<after>", 'the one that works, such as "npm run build"')
    .action(lazily(load, "add"));
  rules
    .command("check")
    .description("ask the gate about a command, without running it")
    .argument("<command...>", "in quotes, or after --")
    .action(lazily(load, "check"));
}

export function createProgram(): Command {
  const program = new Command("afterloop")
    .description("Lets AI-agent pipelines learn from their own failures.")
    .version(manifest.version)
    .option("--project <name>", "the project (default: owner/repo of the git remote, else the folder's name)")
    .option(
      "--data <dir>",
      "use the embedded backend, in this folder (default: .afterloop at the repository root)",
    )
    .option("--config <file>", "the settings file (default: afterloop.yaml at the repository root)")
    .option("--now <time>", "read as if it were this time (ISO 8601 or epoch milliseconds)", parseTime)
    .option("--json", "print the result as JSON")
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError("(add --help for usage)")
    .exitOverride();

  program
    .command("demo")
    .description("show the whole product on generated events")
    .action(lazily(() => import("./commands/demo.js")));

  program
    .command("serve")
    .description("run the consumers, the HTTP gateway and the dashboard")
    .option("--only <projection>", "run only these projections, or analyst", parseNames)
    .option(
      "--host <host>",
      "the address to listen on; any but loopback needs AFTERLOOP_TOKEN (default: 127.0.0.1)",
    )
    .option("--port <port>", "the HTTP port; 0 takes a free one (default: 4680)", parseCount)
    .action(lazily(() => import("./commands/serve.js")));

  program
    .command("emit")
    .description("publish events that are happening now")
    .argument("[json]", "an event or an array of events (default: stdin, which may also hold one a line)")
    .addHelpText(
      "after",
      `\nExample:\n  afterloop emit '{"type":"review.signal","run":"r1","axes":["types"]}'`,
    )
    .action(lazily(() => import("./commands/emit.js")));

  program
    .command("import")
    .description("publish past events from files; importing twice changes nothing")
    .argument("<path...>", "files, folders, or - for stdin")
    .action(lazily(() => import("./commands/import.js")));

  program
    .command("lessons")
    .description("print the block of lessons for a prompt")
    .option("--stage <stage>", "the stage that is about to run, such as generation, autofix or session")
    .option("--run <run>", "journal that this run loaded the lessons")
    .option("--item <item>", "the work item of that run")
    .option("--session <session>", "for stage session: journal that this session began")
    .option("--max-tokens <count>", "print nothing rather than exceed this", parseCount)
    .option("--catalogue", "print every sentence instead; with --json, the selection settings too")
    .action(lazily(() => import("./commands/lessons.js")));

  program
    .command("findings")
    .description("show what is wrong with the pipeline; --json gives findings.json")
    .addOption(
      new Option("--fail-on <severity>", "exit 1 if an active finding is this severe or worse").choices([
        "info",
        "warning",
        "critical",
      ]),
    )
    .action(lazily(() => import("./commands/findings.js")));

  program
    .command("insights")
    .description("draft a Markdown proposal for each finding that has a lever")
    .option("--finding <key>", "only this finding")
    .option("--source <path-or-url>", "read a findings.json from this file or https URL")
    .action(lazily(() => import("./commands/insights.js")));

  program
    .command("export")
    .description("write the dashboard as static files; with --project, only that project")
    .argument("<dir>", "the folder to write")
    .action(lazily(() => import("./commands/export.js")));

  addRuleCommands(program.command("rules").description("list and decide on redirect rules"));

  program
    .command("init")
    .description("install the hooks for Claude Code and Codex in this repository")
    .addOption(
      new Option(
        "--harness <name>",
        "only this one (default: Claude Code, and Codex if it is set up)",
      ).choices(["claude", "codex"]),
    )
    .option("--user", "install them in your home folder, for every repository")
    .option("--dry-run", "show the change and write nothing")
    .option("--undo", "take the hooks out again")
    .action(lazily(() => import("./commands/init.js")));

  program
    .command("hook")
    .description("what the installed hooks run; reads the event on stdin and always exits 0")
    .action(lazily(() => import("./commands/hook.js")));

  program
    .command("route")
    .description("pick the model tier for a turn, and record it")
    .argument("<text>", "the message, which is never logged")
    .requiredOption("--session <session>", "the thread that it belongs to")
    .option("--origin <origin>", "who wrote it; only a user's message gets floors", "user")
    .addOption(
      new Option("--pin <tier>", "use this tier whatever the text").choices(["low", "balanced", "high"]),
    )
    .action(lazily(() => import("./commands/route.js")));

  program
    .command("effects")
    .description("show what each lesson changed, measured against a holdout")
    .action(lazily(() => import("./commands/effects.js")));

  program
    .command("retro")
    .description("show finished items with their findings, and the advisor's arms")
    .option(
      "--analyze",
      "first have the model analyse the items that it has not yet; serve does this by itself",
    )
    .action(lazily(() => import("./commands/retro.js")));

  program
    .command("knowledge")
    .description("search the facts that a model drew from retros")
    .argument("[query...]", "words to look for (default: list them all)")
    .action(lazily(() => import("./commands/knowledge.js")));

  program
    .command("replay")
    .description("rebuild the views from the log, beside those that readers get")
    .option("--only <projection>", "only these projections", parseNames)
    .addOption(
      new Option("--verify", "change nothing; exit 1 if a stored view differs from a fresh fold").conflicts([
        "until",
        "with",
      ]),
    )
    .option("--until <time>", "change nothing; show the project's views as of this event time", parseTime)
    .option("--with <config>", "change nothing; show what these settings would make differ")
    .action(lazily(() => import("./commands/replay.js")));

  program
    .command("dump")
    .description("write the whole log as JSONL for import to read; with --project, only that project")
    .argument("[file]", "where to write it (default: stdout)")
    .action(lazily(() => import("./commands/dump.js")));

  program
    .command("erase")
    .description("remove the events so far of --project, or of one of its sessions, from every view and dump")
    .option("--session <session>", "only this session")
    .option("--yes", "do not ask first")
    .action(lazily(() => import("./commands/erase.js")));

  program
    .command("migrate")
    .description("copy the Kafka log into a new namespace, without what was erased")
    .requiredOption("--to <namespace>", "the new namespace")
    .option("--partitions <count>", "of each new topic (default: as many as now)", parseCount)
    .action(lazily(() => import("./commands/migrate.js")));

  program
    .command("status")
    .description("show health and lag; exit 1 if a server cannot be used")
    .action(lazily(() => import("./commands/status.js")));

  program
    .command("dead-letters")
    .description("list, retry or discard the records that could not be folded")
    .addArgument(
      new Argument("[action]", "what to do with them").choices(["list", "retry", "discard"]).default("list"),
    )
    .argument("[id...]", "only these, as listed")
    .option("--all", "discard every one")
    .action(lazily(() => import("./commands/dead-letters.js")));

  return program;
}
