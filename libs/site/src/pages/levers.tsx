import { unresolvedLevers } from "@afterloop/config";
import { isPerStage, leverOf, RULES, WITHOUT_LEVER } from "@afterloop/diagnostics";
import { Targets } from "../findings.js";
import type { Page } from "../page.js";
import { Badge, Card, Facts } from "../parts.js";

export const levers: Page = {
  file: "levers.html",
  title: "Rules and levers",
  lead: "When each diagnostic rule fires, and where it says to look. A lever is a place, not a cause.",
  async render({ settings }) {
    const { window_runs, window_days, tail } = settings.diagnostics;
    return (
      <>
        <p class="muted">
          The window is the newest {window_runs.toLocaleString("en-US")} runs within {window_days} days. A
          finding stays active while its last {tail} runs hold an occurrence. Thresholds and levers are set in
          afterloop.yaml.
        </p>
        {unresolvedLevers(settings).map((problem) => (
          <p key={problem} class="notice">
            <Badge tone="warning">not found</Badge> {problem}
          </p>
        ))}
        {RULES.map((rule) => {
          const lever = leverOf(rule.id, settings.levers);
          return (
            <Card
              key={rule.id}
              title={rule.title}
              note={
                <code>
                  {rule.id}
                  {isPerStage(rule) && "-<stage>"}
                </code>
              }
            >
              <Facts
                of={{
                  "Fires when": rule.fires(settings.diagnostics),
                  Severity: rule.severity,
                  Lever: lever?.summary ?? <span class="muted">None. {WITHOUT_LEVER[rule.id]}</span>,
                  Decisions: lever?.adr.join(", "),
                }}
              />
              {lever && <Targets lever={lever} />}
            </Card>
          );
        })}
      </>
    );
  },
};
