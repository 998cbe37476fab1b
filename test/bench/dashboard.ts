import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { projectFolder } from "@afterloop/site";
import { afterloop, BINARY, launch, race, row, short } from "./support.js";

function* eventsOf(project) {
  for (let number = 0; number < 10; number++) {
    const [time, session] = [Date.now() - number * 3_600_000, `s${number}`];
    yield {
      project,
      time,
      type: "run.finished",
      run: `r${number}`,
      outcome: number % 3 ? "success" : "failed",
    };
    yield {
      project,
      time,
      type: "tool.failed",
      session,
      tool: "Bash",
      command: "fd x",
      error: "bash: fd: command not found",
    };
  }
}

/** On the embedded backend, with the same small project so many times. */
export async function dashboard({ repeats }) {
  const folder = mkdtempSync(join(tmpdir(), "afterloop-dashboard-"));
  const [pages, exports, servers] = [{}, {}, []];
  for (const count of [10, 100, 1000]) {
    const env = { AFTERLOOP_DATA: mkdtempSync(join(folder, "data-")), AFTERLOOP_PROJECT: "p0" };
    const [file, site] = ["events.jsonl", "site"].map((name) => join(env.AFTERLOOP_DATA, name));
    const events = Array.from({ length: count }, (_, number) => [...eventsOf(`p${number}`)]).flat();
    writeFileSync(file, events.map((event) => JSON.stringify(event)).join("\n"));
    await afterloop(env, "import", file);
    const { seconds } = await afterloop(env, "export", site);
    exports[count] = { seconds, megabytes: Number.parseInt(execFileSync("du", ["-sb", site]), 10) / 1e6 };
    if (count === 100) continue;
    const { child, output } = launch(process.execPath, [BINARY, "serve", "--port", "0"], {
      ...env,
      AFTERLOOP_TOKEN: "bench",
    });
    servers.push(child);
    while (!output.stderr.includes('"serving"')) await sleep(50);
    const url = `${/"url":"(.*?)"/.exec(output.stderr)[1]}/${projectFolder("p7")}index.html`;
    pages[count] = async () => {
      const began = performance.now();
      if (
        !(await (await fetch(url, { headers: { authorization: "Bearer bench" } })).text()).includes(
          "Runs are failing",
        )
      )
        throw new Error(`${url} is not the page`);
      return { ms: performance.now() - began };
    };
  }
  const { 10: few, 1000: many } = await race(20 * repeats + 1, pages);
  row("A project's page with 1,000 projects, to 10", "≤ 2", many.ms / few.ms, `${short(many.ms)} ms`);
  for (const measure of ["seconds", "megabytes"])
    row(
      `Export of 1,000 projects, to 100: ${measure}`,
      "≤ 11",
      exports[1000][measure] / exports[100][measure],
      short(exports[1000][measure]),
    );
  for (const server of servers) server.kill("SIGKILL");
  rmSync(folder, { recursive: true });
}
