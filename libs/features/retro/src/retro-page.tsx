import type { Page } from "@afterloop/descriptors";
import { counted } from "@afterloop/events";
import { Badge, Card, Empty, Facts, Table, Time } from "@afterloop/site/parts";
import type { JSX } from "preact";
import { type RetroItem, type RetroView, retroOf } from "./projection.js";
import type { OwnSettings } from "./settings.js";

const ITEMS_SHOWN = 30;

function Arms({ arms, comparison }: RetroView): JSX.Element {
  return (
    <div class="columns">
      <Card title="Advisor arms" note="Means per item">
        <Table
          rows={arms}
          columns={{
            Arm: ({ arm }) => arm,
            Items: ({ items }) => items,
            "Fix attempts": (arm) => arm.mean_fix_attempts.toFixed(2),
            "CI failures": (arm) => arm.mean_ci_failures.toFixed(2),
            Kicks: (arm) => arm.mean_kicks.toFixed(2),
          }}
        />
      </Card>
      <Card title="Deliver less holdout">
        {comparison ? (
          <Table
            rows={comparison}
            columns={{
              Measure: ({ measure }) => measure.replace("_", " ").replace("ci ", "CI "),
              Difference: ({ difference }) => difference.toFixed(2),
              "95% interval": ({ interval }) => interval.map((end) => end.toFixed(2)).join(" to "),
            }}
          />
        ) : (
          <p class="muted">The counts are too small to tell.</p>
        )}
      </Card>
    </div>
  );
}

function ItemCard({ item }: { item: RetroItem }): JSX.Element {
  const { analysis } = item;
  const about = [
    ...item.prs.map(({ pr, state }) => `PR ${pr} ${state}`),
    counted(item.fix_attempts, "fix attempt"),
    counted(item.ci_failures, "CI failure"),
    counted(item.kicks, "kick"),
    `arm ${item.arm}`,
  ];
  return (
    <Card
      title={[item.item, item.title].filter(Boolean).join(": ")}
      note={
        <>
          Closed <Time at={item.closed_at} />
        </>
      }
    >
      <p class="muted small">{about.join(" · ")}</p>
      {item.findings.map(({ id, severity, detail, ...autonomy }) => (
        <p key={id} class="row">
          <Badge
            tone={
              autonomy.autonomy_direction === "qualifies"
                ? "good"
                : severity === "medium"
                  ? "warning"
                  : "neutral"
            }
          >
            {severity}
          </Badge>
          <span>{detail}</span>
          {autonomy.autonomy_direction && (
            <span class="muted small">
              Autonomy of {autonomy.autonomy_scope_type?.replace("_", " ")} {autonomy.autonomy_scope_value},
              at level {autonomy.autonomy_level}: {autonomy.autonomy_direction}
            </span>
          )}
        </p>
      ))}
      {analysis && (
        <div class="inset">
          <h3>Model-generated retro analysis</h3>
          <Facts
            of={{
              "Root cause": analysis.root_cause_hypothesis,
              Improvement: analysis.process_improvement,
              Model: analysis.model,
            }}
          />
        </div>
      )}
    </Card>
  );
}

export const retroPage: Page<OwnSettings> = {
  file: "retro.html",
  title: "Retro",
  lead: "What fixed rules found in finished work. It is advice, and changes nothing.",
  async render(context) {
    if (!context.settings.retro.enabled) return <p class="notice">Retros are switched off.</p>;
    const view = await retroOf(context);
    if (view.items.length === 0) {
      return (
        <Empty
          title="No finished items yet"
          command={`afterloop emit '[{"type":"item.pr_closed","item":"7","pr":8,"merged":true},{"type":"item.closed","item":"7"}]'`}
        >
          An item gets a retro once it and its pull request are closed. Send item.claimed, item.kicked and the
          like as it goes.
        </Empty>
      );
    }
    const notable = view.items.filter(({ findings }) => findings.length > 0);
    return (
      <>
        <Arms {...view} />
        <p class="muted">
          {notable.length} of the latest {counted(view.items.length, "item")} had findings.
          {notable.length > ITEMS_SHOWN &&
            ` These are the last ${ITEMS_SHOWN}; afterloop retro lists them all.`}
        </p>
        {notable.slice(0, ITEMS_SHOWN).map((item) => (
          <ItemCard key={item.item} item={item} />
        ))}
      </>
    );
  },
};
