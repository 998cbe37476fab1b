import type { Page } from "@afterloop/descriptors";
import { percent } from "@afterloop/events";
import { Card, DailyBars, Empty, Figures, Legend, Table, Time } from "@afterloop/site/parts";
import { ROUTING_VIEW, type RoutingView } from "./routing.js";
import { TIERS } from "./tier.js";

const TIER_SERIES = [
  { label: "low", tone: "clean" },
  { label: "balanced", tone: "accent" },
  { label: "high", tone: "violet" },
];
const RULE_TONES = ["accent", "clean", "violet", "neutral", "good", "warning", "critical"];

export const routingPage: Page = {
  file: "routing.html",
  title: "Routing",
  lead: "Which model tier each turn of the last month got, and why.",
  async render(context) {
    const { days = [], escalations = [] } = (await context.view<RoutingView>(ROUTING_VIEW)) ?? {};
    if (days.length === 0) {
      return (
        <Empty title="No turns yet" command={`afterloop route "fix the failing test" --session s1`}>
          Have your agent host call route before each turn. The message's text is never logged.
        </Empty>
      );
    }
    const sum = (count: (day: (typeof days)[number]) => number): number =>
      days.reduce((total, day) => total + count(day), 0);
    const turns = sum(({ tiers }) => tiers.low + tiers.balanced + tiers.high);
    const turnsBy = (rule: string, { rules }: (typeof days)[number]): number =>
      rules.find(([name]) => name === rule)?.[1] ?? 0;
    const ruleSeries = [...new Set(days.flatMap(({ rules }) => rules.map(([name]) => name)))]
      .sort((a, b) => sum((day) => turnsBy(b, day) - turnsBy(a, day)))
      .map((label, index) => ({ label, tone: RULE_TONES[index] ?? "neutral" }));
    return (
      <>
        <Figures
          of={[
            ["Turns", turns],
            ...TIERS.map((tier): [string, string] => [
              `On ${tier}`,
              percent(sum(({ tiers }) => tiers[tier]) / (turns || 1)),
            ]),
          ]}
        />
        <Card title="Share of turns by tier" note={<Legend series={TIER_SERIES} />}>
          <DailyBars
            shares
            label="Share of turns by tier, per day"
            series={TIER_SERIES}
            days={days.map(({ day, tiers }) => ({ day, values: TIERS.map((tier) => tiers[tier]) }))}
          />
        </Card>
        <Card title="Share of turns by rule" note={<Legend series={ruleSeries} />}>
          <DailyBars
            shares
            label="Share of turns by rule, per day"
            series={ruleSeries}
            days={days.map((one) => ({
              day: one.day,
              values: ruleSeries.map(({ label }) => turnsBy(label, one)),
            }))}
          />
        </Card>
        <Card title="Latest escalations" note={`${sum((day) => day.escalations)} in all`}>
          {escalations.length === 0 ? (
            <p class="muted">No turn has had to move up while it ran.</p>
          ) : (
            <Table
              rows={escalations.toReversed()}
              columns={{
                When: ({ time }) => <Time at={time} exact />,
                Session: ({ session }) => session,
                To: ({ tier }) => tier,
                Reason: ({ reason }) => reason,
              }}
            />
          )}
        </Card>
      </>
    );
  },
};
