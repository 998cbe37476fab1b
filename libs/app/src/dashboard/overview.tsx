import type { Page } from "@afterloop/descriptors";
import { ACTIVITY_VIEW, type ActivityView, Gaps, NoRuns } from "@afterloop/diagnostics";
import { currentLessons } from "@afterloop/lessons";
import { Badge, Card, DailyBars, Figures, Legend, Occurrences } from "@afterloop/site/parts";
import type { OwnSections } from "../settings/settings.js";

const TOP_FINDINGS = 5;
const SERIES = [
  { label: "failed", tone: "critical" },
  { label: "other runs", tone: "clean" },
];

export const overviewPage: Page<OwnSections> = {
  file: "index.html",
  title: "Overview",
  lead: "How the pipeline is doing, and what to look at first.",
  async render(context) {
    const { status, window, findings, gaps } = await context.findings();
    const days = (await context.view<ActivityView>(ACTIVITY_VIEW))?.days ?? [];
    const lessons = await currentLessons(context);
    const active = findings.filter((finding) => finding.status === "active");
    return (
      <>
        <Figures
          of={[
            ["Status", status.replace("_", " "), status],
            ["Active findings", active.length],
            ["Runs in the window", window.runs],
            ["Lessons in prompts", context.settings.lessons.enabled ? lessons.length : "off"],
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
