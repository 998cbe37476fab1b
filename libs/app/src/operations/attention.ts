// What needs a person: in one project, and across all that a caller may see.
import { type Context, findingsFile, rankOf } from "@afterloop/descriptors";
import { compareText, counted, groupBy, table } from "@afterloop/events";
import { effectsOf, pool, pooled } from "@afterloop/lessons";
import { latestEventTimes } from "@afterloop/projection";
import { rulesOf } from "@afterloop/redirects";
import { z } from "zod";
import { covers } from "../access.js";
import { defineAppOperation } from "../context.js";
import { readerOf } from "../local/reader.js";
import { allProjections } from "../projections.js";
import type { OwnSections } from "../settings/settings.js";
import { isRecurring, reviewOf } from "./mistakes.js";
import { eachProject } from "./projects.js";

const SHARED_SHOWN = 20;

export async function attentionOf(context: Context<OwnSections>) {
  const [file, { mistakes: all }, { candidates }, effects] = await Promise.all([
    context.findings(),
    reviewOf(context),
    rulesOf(context),
    effectsOf(context),
  ]);
  const mistakes = all.filter(isRecurring);
  const proposals = mistakes.filter(({ status, retire }) => status === "proposed" || retire);
  const rules = candidates.filter(({ status }) => status === "pending");
  const findings = file.findings.filter(
    ({ status, muted, severity }) => status === "active" && !muted && rankOf(severity) > 0,
  );
  return { file, findings, mistakes, proposals, rules, effects, waiting: proposals.length + rules.length };
}

const fleet = z.object({
  projects: z.array(
    z.object({
      project: z.string(),
      last_event: z.number(),
      status: findingsFile.shape.status,
      findings: z.int().describe("active warnings and critical ones that are not muted"),
      waiting: z.int().describe("proposals and rules"),
      mistakes: z.int().describe("those that recur"),
      wasted_calls: z.int().describe("by those"),
    }),
  ),
  mistakes: z.array(
    z.object({ id: z.string(), title: z.string(), count: z.int(), projects: z.array(z.string()) }),
  ),
  lessons: z.array(
    pooled.extend({ id: z.string(), text: z.string().optional(), projects: z.array(z.string()) }),
  ),
});
export type Fleet = z.output<typeof fleet>;

const URGENCY = ["warning", "critical"];

export const getFleet = defineAppOperation({
  name: "fleet",
  summary: "rank the projects by what needs attention, with the mistakes and lessons that they share",
  scope: "read",
  spansProjects: true,
  input: z.object({}) as z.ZodType<object>,
  output: fleet,
  async run(_, { app: { backend }, rights, now, project: named, isProjectNamed }): Promise<Fleet> {
    const isWanted = (project: string): boolean =>
      isProjectNamed ? project === named : covers(rights, project);
    const times = await latestEventTimes(backend.store, allProjections(backend.settings), isWanted);
    const all = await eachProject(times, async (project, last_event) => {
      const context = readerOf(backend, project, now);
      const { file, findings, mistakes, waiting, effects } = await attentionOf(context);
      const { holdout, catalogue } = context.settings.lessons;
      const wasted_calls = mistakes.reduce((sum, { cost }) => sum + cost.calls, 0);
      return {
        row: {
          project,
          last_event,
          status: file.status,
          findings: findings.length,
          waiting,
          mistakes: mistakes.length,
          wasted_calls,
        },
        mistakes: mistakes.map(({ id, title, count }) => ({ id, title, count, project })),
        effects: effects.map(({ id, deliver, holdout: without }) => ({
          id,
          deliver,
          holdout: without,
          project,
          share: holdout,
          text: catalogue.get(id),
        })),
      };
    });
    const shared = <One>(groups: Map<string, One[]>): [One, ...One[]][] =>
      [...groups.values()]
        .filter((some): some is [One, ...One[]] => some.length > 1)
        .sort((a, b) => b.length - a.length)
        .slice(0, SHARED_SHOWN);
    const projectsOf = (some: { project: string }[]): string[] => some.map(({ project }) => project);
    return {
      projects: all
        .map(({ row }) => row)
        .sort(
          (a, b) =>
            URGENCY.indexOf(b.status) - URGENCY.indexOf(a.status) ||
            b.waiting - a.waiting ||
            b.wasted_calls - a.wasted_calls ||
            compareText(a.project, b.project),
        ),
      mistakes: shared(
        groupBy(
          all.flatMap(({ mistakes }) => mistakes),
          ({ id }) => id,
        ),
      ).map((some) => ({
        id: some[0].id,
        title: some[0].title,
        projects: projectsOf(some),
        count: some.reduce((sum, { count }) => sum + count, 0),
      })),
      // Only those with one holdout can be pooled.
      lessons: shared(
        groupBy(
          all.flatMap(({ effects }) => effects),
          ({ id, share }) => `${share} ${id}`,
        ),
      ).flatMap((some) => {
        const together = pool(some.map((one) => [one]));
        return together
          ? { ...together, id: some[0].id, text: some[0].text, projects: projectsOf(some) }
          : [];
      }),
    };
  },
  describe: ({ projects, mistakes, lessons }) =>
    [
      table([
        ["PROJECT", "STATUS", "FINDINGS", "WAITING", "MISTAKES", "WASTED CALLS"],
        ...projects.map((one) => [
          one.project,
          one.status,
          one.findings,
          one.waiting,
          one.mistakes,
          one.wasted_calls,
        ]),
      ]),
      table(
        mistakes.map(({ id, title, count, projects }) => [
          id,
          counted(count, "time"),
          counted(projects.length, "project"),
          title,
        ]),
      ),
      table(lessons.map(({ id, verdict, projects }) => [id, verdict, counted(projects.length, "project")])),
    ]
      .filter(Boolean)
      .join("\n\n"),
});
