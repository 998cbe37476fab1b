import type { Page } from "@afterloop/descriptors";
import { SEVERITIES } from "@afterloop/descriptors";
import { counted } from "@afterloop/events";
import { Badge, Card, Legend, Time } from "@afterloop/site/parts";
import type { JSX } from "preact";
import { FindingCard, Gaps, NoRuns } from "./cards.js";

const MARKS = [
  { label: "clean run", tone: "clean" },
  { label: "guardrail", tone: "guardrail" },
  { label: "anomaly", tone: "warning" },
];

/** The browser script hides each card whose `data-<name>` differs from the chosen value. */
function Filter({ name, values }: { name: string; values: readonly string[] }): JSX.Element {
  return (
    <fieldset aria-label={`Filter by ${name}`}>
      {["", ...values].map((value) => (
        <label key={value}>
          <input type="radio" name={name} value={value} checked={value === ""} />
          {value || `Any ${name}`}
        </label>
      ))}
    </fieldset>
  );
}

export const diagnosticsPage: Page = {
  file: "diagnostics.html",
  title: "Diagnostics",
  lead: "What fixed rules found in recent runs. A fact was observed; a hypothesis was not.",
  async render(context) {
    const { status, window, findings, gaps, schema_version } = await context.findings();
    return (
      <>
        <p class="row muted">
          <Badge tone={status}>{status.replace("_", " ")}</Badge>
          {window.from !== null && window.to !== null && (
            <span>
              {counted(window.runs, "run")}, from <Time at={window.from} /> to <Time at={window.to} />
            </span>
          )}
          <a href="findings.json">findings.json, version {schema_version}</a>
        </p>
        {window.runs === 0 && <NoRuns />}
        {window.runs > 0 && findings.length === 0 && (
          <Card title="No findings">
            <p class="muted">No rule has fired on these runs.</p>
          </Card>
        )}
        {findings.length > 0 && (
          <div class="filters" id="filters">
            <Filter name="severity" values={SEVERITIES.toReversed()} />
            <Filter name="status" values={["active", "resolved"]} />
            <output id="filter-note" class="muted small" />
            <span class="muted small legend">
              <Legend series={MARKS} />
            </span>
          </div>
        )}
        {findings.map((finding) => (
          <FindingCard key={finding.key} finding={finding} project={context.project} />
        ))}
        <Gaps gaps={gaps} />
      </>
    );
  },
};
