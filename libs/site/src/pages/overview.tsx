import { PIPELINE_VIEW, SESSION_VIEW, selectLessons } from "@afterloop/lessons";
import { Gaps, NoRuns } from "../findings.js";
import type { Page } from "../page.js";
import { Badge, Card, Figures } from "../parts.js";
import { DailyBars, Legend, Occurrences } from "../plots.js";

const TOP_FINDINGS = 5;
const SERIES = [
  { label: "failed", tone: "critical" },
  { label: "other runs", tone: "clean" },
];

export const overview: Page = {
  file: "index.html",
  title: "Overview",
  lead: "How the pipeline is doing, and what to look at first.",
  async render(reports) {
    const { status, window, findings, gaps } = await reports.findings();
    const days = await reports.activity();
    const windows = await Promise.all([PIPELINE_VIEW, SESSION_VIEW].map((view) => reports.lessons(view)));
    const lessons = windows.flatMap(
      ({ signals }) => selectLessons(signals, reports.settings.lessons, reports).lessons,
    );
    const active = findings.filter((finding) => finding.status === "active");
    return (
      <>
        <Figures
          of={[
            ["Status", status.replace("_", " "), status],
            ["Active findings", active.length],
            ["Runs in the window", window.runs],
            ["Lessons in prompts", reports.settings.lessons.enabled ? lessons.length : "off"],
          ]}
        />
        {days.length === 0 ? (
          <NoRuns />
        ) : (
          <>
            <Card
              title="Top findings"
              note={<a href="diagnostics.html">All {findings.length}, with evidence</a>}
            >
              {active.length === 0 && <p class="muted">No finding is active.</p>}
              <ul class="list">
                {active.slice(0, TOP_FINDINGS).map(({ key, severity, title, fact, recent }) => (
                  <li key={key}>
                    <div class="row spread">
                      <span class="row">
                        <Badge tone={severity}>{severity}</Badge>
                        <a href={`diagnostics.html#finding-${encodeURIComponent(key)}`}>{title}</a>
                      </span>
                      {recent && <Occurrences marks={recent} tone={severity} />}
                    </div>
                    <span class="muted">{fact}</span>
                  </li>
                ))}
              </ul>
            </Card>
            <Card title="Runs per day" note={<Legend series={SERIES} />}>
              <DailyBars
                label="Runs and failed runs per day"
                series={SERIES}
                days={days.map(({ day, runs, failed }) => ({ day, values: [failed, runs - failed] }))}
              />
            </Card>
          </>
        )}
        <Gaps gaps={gaps} />
      </>
    );
  },
};
