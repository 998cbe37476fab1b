import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { openTab, seriousViolations } from "./support/browser.js";
import { afterloop, BACKENDS, deployment, emit, json, serve, temporaryFolder } from "./support/harness.js";

async function demoSite(context) {
  const env = deployment(context, "embedded");
  const { stdout } = await afterloop(env, ["demo"]);
  const index = /file:\S+index\.html/.exec(stdout)[0];
  return {
    env,
    url: (file) => new URL(file, index),
    pages: readdirSync(new URL(".", index)).filter((file) => file.endsWith(".html")),
  };
}

const failedRun = (run, more) => ({ type: "run.finished", run, outcome: "failed", ...more });

describe("the exported site", () => {
  it("passes axe on every page, in both themes and widths, and loads nothing", async (context) => {
    const { url, pages } = await demoSite(context);
    const { page, problems } = await openTab(context);
    const requests = new Set();
    page.on("request", (request) => requests.add(request.url()));
    for (const [colorScheme, width] of [
      ["light", 1280],
      ["dark", 360],
    ]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 800 });
      for (const file of pages) {
        await page.goto(url(file).href);
        await page.evaluate(
          "for (const details of document.querySelectorAll('details')) details.open = true",
        );
        expect(await seriousViolations(page), file).toEqual([]);
        expect(await page.evaluate("document.documentElement.scrollWidth"), file).toBeLessThanOrEqual(width);
      }
    }
    expect(requests.size).toBe(pages.length);
    expect(problems).toEqual([]);
  });

  it("filters findings by severity and status, by keyboard too", async (context) => {
    const { url } = await demoSite(context);
    const { findings } = JSON.parse(readFileSync(url("findings.json"), "utf8"));
    const { page } = await openTab(context);
    await page.goto(url("diagnostics.html").href);
    const shown = () => page.locator("article:visible h2").allTextContents();
    const titles = (test) => findings.filter(test).map(({ title }) => title);
    await page.getByRole("radio", { name: "warning" }).check();
    expect(await shown()).toEqual(titles(({ severity }) => severity === "warning"));
    await page.getByRole("radio", { name: "resolved" }).check();
    expect(await page.locator("output").textContent()).toBe("Nothing matches.");
    await page.getByRole("radio", { name: "warning" }).press("ArrowRight");
    expect(await shown()).toEqual(titles(({ status }) => status === "resolved"));
    expect(await shown()).not.toEqual([]);
    expect(findings.some(({ counts }) => counts.reopened > 0)).toBe(true);
  });

  it("shows on the Diagnostics page every value that findings.json holds", async (context) => {
    const { url } = await demoSite(context);
    const { findings, ...root } = JSON.parse(readFileSync(url("findings.json"), "utf8"));
    const { page } = await openTab(context);
    await page.goto(url("diagnostics.html").href);
    const leaves = (value) =>
      value && typeof value === "object" ? Object.values(value).flatMap(leaves) : value ? [value] : [];
    const lacking = async (selector, data) => {
      const text = await page
        .locator(selector)
        .evaluate((node) =>
          [
            node.textContent,
            ...[...node.querySelectorAll("*")].flatMap((one) => [one.dateTime, one.href, one.id]),
          ].join(" "),
        );
      const spelled = (value) =>
        value > 1e12 ? new Date(value).toISOString() : value.toLocaleString("en-US");
      return leaves(data).filter((value) => !text.includes(spelled(value)));
    };
    expect(await lacking("main", root)).toEqual([]);
    for (const finding of findings)
      expect(await lacking(`[id="finding-${finding.key}"]`, finding)).toEqual([]);
    expect(await lacking("main", { ...root, extra: "undisclosed" })).toEqual(["undisclosed"]);
  });

  it("shows markup as text, and keeps a project named ../x inside its folder", async (context) => {
    const env = deployment(context, "embedded");
    const markup = `</script><img src=x onerror="alert(1)">`;
    const stage = { type: "stage.finished", run: markup, stage: markup, item: markup, outcome: "failed" };
    const events = [
      stage,
      stage,
      failedRun(markup, { workflow: markup, url: "javascript:alert(1)" }),
      { ...stage, type: "escalation.raised", reason: markup },
    ];
    await emit(
      env,
      [markup, "../x"].flatMap((project) => events.map((event) => ({ ...event, project }))),
    );
    const parent = temporaryFolder();
    await json(env, ["export", join(parent, "site")]);
    expect(readdirSync(parent)).toEqual(["site"]);

    const { page, problems } = await openTab(context);
    await page.goto(pathToFileURL(join(parent, "site/diagnostics.html")).href);
    expect(await page.textContent("main")).toContain("No runs yet");
    for (const project of [markup, "../x"]) {
      await page.click("#switcher summary");
      await page.getByRole("link", { name: project, exact: true }).click();
      await expect.poll(() => page.textContent("#switcher summary")).toBe(project);
      expect(await page.textContent("main")).toContain(`The ${markup} stage fails`);
      expect(await page.locator("img, [href^=javascript]").count()).toBe(0);
    }
    expect(problems).toEqual([]);

    writeFileSync(join(parent, "site/CNAME"), "");
    mkdirSync(join(parent, "site/projects/mine"));
    await json(env, ["export", join(parent, "site"), "--project", "../x"]);
    expect(readdirSync(join(parent, "site/projects"))).toEqual(["mine"]);
    expect(readdirSync(join(parent, "site"))).toContain("CNAME");
  });

  it("never overwrites a page that it did not write", async (context) => {
    const folder = join(temporaryFolder(), "site");
    mkdirSync(folder);
    writeFileSync(join(folder, "index.html"), "mine");
    const { code, stderr } = await afterloop(deployment(context, "embedded"), ["export", folder]);
    expect([code, stderr]).toEqual([1, expect.stringContaining("which no export wrote")]);
    expect(readFileSync(join(folder, "index.html"), "utf8")).toBe("mine");
  });
});

it.for(BACKENDS)(
  "the live site updates without a reload, and keeps the reader's place (%s)",
  async (backend, context) => {
    const env = deployment(context, backend);
    const { url } = await serve(env);
    const { page } = await openTab(context);
    await page.goto(`${url}/diagnostics.html`);
    expect(await seriousViolations(page)).toEqual([]);
    await page.evaluate("window.sameDocument = true");
    await emit(env, [failedRun("r1")]);
    await page.click("article summary", { timeout: 60_000 });
    await page.getByRole("radio", { name: "critical" }).check();
    await emit(env, [failedRun("r2")]);
    await page.getByRole("cell", { name: "r2" }).waitFor();
    expect(await page.getByRole("radio", { name: "critical" }).isChecked()).toBe(true);
    expect(await page.evaluate("window.sameDocument")).toBe(true);
  },
);
