import type { Page } from "@afterloop/descriptors";
import { describeInterval, VerdictBadge } from "@afterloop/effects";
import { counted } from "@afterloop/events";
import { FLEET_FILE } from "@afterloop/site";
import { Badge, Card, Choice, Empty, Filters, Pager, Table, Time, withCode } from "@afterloop/site/parts";
import type { JSX } from "preact";
import type { Fleet } from "./fleet.js";

const PROJECTS_NAMED = 3;

export const fleetPage: Omit<Page, "render"> = {
  file: FLEET_FILE,
  title: "Projects",
  lead: "Those that need attention come first.",
};

/** `folderOf` gives where a project's pages are. */
export function FleetView({
  projects,
  mistakes,
  lessons,
  folderOf,
}: Fleet & { folderOf(project: string): string }): JSX.Element {
  if (projects.length === 0)
    return (
      <Empty title="No project has events yet" command="afterloop import">
        Run this in a repository where your agents have worked.
      </Empty>
    );
  const to = (project: string, file: string, text: string | number): JSX.Element | number =>
    text === 0 ? 0 : <a href={folderOf(project) + file}>{text.toLocaleString("en-US")}</a>;
  const named = (some: string[], file: string): JSX.Element => (
    <span class="row">
      {some.slice(0, PROJECTS_NAMED).map((project) => to(project, file, project))}
      {some.length > PROJECTS_NAMED && `and ${some.length - PROJECTS_NAMED} more`}
    </span>
  );
  return (
    <>
      <Filters search="Search the projects">
        <Choice
          name="needs"
          options={[
            ["", "All"],
            ["mending", "With findings"],
            ["deciding", "With decisions"],
          ]}
        />
      </Filters>
      <Card>
        <Table
          id="entries"
          idOf={({ project }) => project}
          dataOf={({ findings, waiting }) => ({
            "data-needs": `${findings ? "mending" : ""} ${waiting ? "deciding" : ""}`,
          })}
          rows={projects}
          columns={{
            Project: ({ project }) => <strong>{to(project, "index.html", project)}</strong>,
            Pipeline: ({ status }) =>
              status === "no_data" ? (
                <span class="muted">no runs</span>
              ) : (
                <Badge tone={status}>{status}</Badge>
              ),
            Findings: ({ project, findings }) => to(project, "diagnostics.html", findings),
            "To decide": ({ project, waiting }) => to(project, "index.html#waiting", waiting),
            Mistakes: ({ project, mistakes }) => to(project, "mistakes.html", mistakes),
            "Wasted calls": ({ project, wasted_calls }) => to(project, "mistakes.html", wasted_calls),
            "Last event": ({ last_event }) => <Time at={last_event} />,
          }}
        />
        <Pager />
      </Card>
      {mistakes[0] && (
        <Card title="Mistakes that projects share">
          <Table
            id="shared"
            idOf={({ id }) => id}
            rows={mistakes}
            columns={{
              Mistake: ({ title }) => withCode(title),
              Seen: ({ count }) => counted(count, "time"),
              In: ({ id, projects }) => named(projects, `mistakes.html#mistake-${id}`),
            }}
          />
        </Card>
      )}
      {lessons[0] && (
        <Card title="Lessons that projects share" note="Pooled where the holdout is the same">
          <Table
            rows={lessons}
            columns={{
              Lesson: ({ id, text }) => text ?? <code>{id}</code>,
              Effect: ({ verdict }) => <VerdictBadge verdict={verdict} />,
              Difference: ({ interval }) => describeInterval(interval),
              In: ({ projects }) => named(projects, "lessons.html"),
            }}
          />
        </Card>
      )}
    </>
  );
}
