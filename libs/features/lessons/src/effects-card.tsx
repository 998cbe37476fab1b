import { percent } from "@afterloop/events";
import { Badge, Card, Empty, Table } from "@afterloop/site/parts";
import type { JSX } from "preact";
import { describeInterval } from "./interval.js";
import { describePooled, pool } from "./pooling.js";
import type { Effect } from "./trials.js";

const TONES = { helps: "good", harms: "critical", no_effect: "warning", undecided: "neutral" };

const rateOf = ({ hits, units }: Effect["deliver"]): number => hits / (units || 1);
const describeArm = (arm: Effect["deliver"]): string =>
  `${percent(rateOf(arm))} (${arm.hits} of ${arm.units})`;

/** All rows share one scale, `reach` either side of no difference. */
function IntervalPlot({ effect, reach }: { effect: Effect; reach: number }): JSX.Element {
  const x = (difference: number): string => (100 + (96 * difference) / reach).toFixed(1);
  const [low, high] = effect.interval;
  return (
    <svg class="plot" width="200" height="20" role="img" aria-label={describeInterval(effect.interval)}>
      <line x2="200" y1="10" y2="10" />
      <line class="neutral" x1="100" x2="100" y2="20" />
      <g class={TONES[effect.verdict]}>
        <line x1={x(low)} x2={x(high)} y1="10" y2="10" stroke-width="3" stroke-linecap="round" />
        <circle cx={x(rateOf(effect.deliver) - rateOf(effect.holdout))} cy="10" r="4.5" />
      </g>
    </svg>
  );
}

export function Effects({ effects }: { effects: Effect[] }): JSX.Element {
  if (effects.length === 0) {
    return (
      <Empty title="No effect is measured yet" command="lessons: { holdout: 0.5 }">
        Put this in afterloop.yaml to withhold each lesson from some runs. They count once they end.
      </Empty>
    );
  }
  const together = pool([effects]);
  const reach = Math.max(0.1, ...effects.flatMap(({ interval }) => interval.map(Math.abs)));
  return (
    <Card
      title="Measured effect"
      note="Left of the line is fewer mistakes. The 95% interval holds however often you look."
    >
      <Table
        rows={effects}
        columns={{
          Lesson: ({ id }) => <code>{id}</code>,
          Verdict: ({ verdict }) => <Badge tone={TONES[verdict]}>{verdict.replace("_", " ")}</Badge>,
          "With it": ({ deliver }) => describeArm(deliver),
          Without: ({ holdout }) => describeArm(holdout),
          Difference: ({ interval }) => describeInterval(interval),
          Interval: (effect) => <IntervalPlot effect={effect} reach={reach} />,
        }}
      />
      {together && <p>{describePooled(together)}</p>}
    </Card>
  );
}
