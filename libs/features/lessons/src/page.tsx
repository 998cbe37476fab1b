import type { Advice, Context, Page } from "@afterloop/descriptors";
import { counted, DAY_MS } from "@afterloop/events";
import { Badge, Card, Empty, Table, Time } from "@afterloop/site/parts";
import type { JSX } from "preact";
import { effectsOf } from "./effects.js";
import { Effects } from "./effects-card.js";
import { lessonExpiry, selectLessons } from "./select.js";
import type { OwnSettings } from "./settings.js";
import { type LessonsView, PIPELINE_VIEW, SESSION_VIEW, windowOf } from "./view.js";

function Window({
  title,
  view,
  context,
  advice,
}: {
  advice: Advice[];
  title: string;
  view: LessonsView;
  context: Context<OwnSettings>;
}): JSX.Element {
  const settings = context.settings.lessons;
  const block = selectLessons(view.signals, settings, { now: context.now, advice });
  const young = view.signals.filter(({ time }) => time >= context.now - settings.maxAgeDays * DAY_MS);
  const signals = [...new Set(view.signals.map(({ id }) => id))].map((id) => ({
    id,
    count: young.filter((signal) => signal.id === id).length,
    last_seen: view.signals.find((signal) => signal.id === id)?.time ?? 0,
  }));
  const stateOf = ({ id, count }: { id: string; count: number }): JSX.Element => {
    if (block.lessons.some((lesson) => lesson.id === id)) return <Badge tone="good">in the prompt</Badge>;
    if (!settings.catalogue.has(id)) return <Badge tone="warning">has no lesson</Badge>;
    const reason = count < settings.minCount ? "too rare" : "no room";
    return <Badge tone="neutral">{count === 0 ? "expired" : reason}</Badge>;
  };
  return (
    <Card title={title} note={`from the newest ${counted(view.signals.length, "signal")}`}>
      {block.text ? (
        <pre>{block.text}</pre>
      ) : (
        <p class="muted">The block is empty: no recent mistake has recurred.</p>
      )}
      <Table
        rows={[...signals.sort((a, b) => b.count - a.count), ...view.unlisted]}
        columns={{
          Signal: ({ id }) => <code>{id}</code>,
          State: stateOf,
          Count: ({ count }) => count,
          "Last seen": ({ last_seen }) => <Time at={last_seen} />,
          Expires: ({ id }) => {
            const expiry = lessonExpiry(id, young, settings);
            return expiry !== undefined && <Time at={expiry} />;
          },
        }}
      />
    </Card>
  );
}

export const lessonsPage: Page<OwnSettings> = {
  file: "lessons.html",
  title: "Lessons",
  lead: "The block exactly as agents get it, and the signals behind it.",
  async render(context) {
    const pipeline = await windowOf(context, PIPELINE_VIEW);
    const session = await windowOf(context, SESSION_VIEW);
    const advice = await context.advice();
    const isEmpty = ({ signals, unlisted }: LessonsView): boolean => signals.length + unlisted.length === 0;
    return (
      <>
        {!context.settings.lessons.enabled && (
          <p class="notice">Lessons are switched off, so agents get none of this.</p>
        )}
        {isEmpty(pipeline) ? (
          <Empty
            title="No pipeline signals yet"
            command={`afterloop emit '{"type":"review.signal","run":"r1","axes":["types"]}'`}
          >
            Send guardrail.skipped when a guardrail rejects a change, and review.signal when a review finds
            fault.
          </Empty>
        ) : (
          <Window
            title={`For ${context.settings.lessons.stages.join(", ")}`}
            view={pipeline}
            context={context}
            advice={advice}
          />
        )}
        {isEmpty(session) && advice.length === 0 ? (
          <Empty title="No session signals yet" command="afterloop init">
            Install the hooks, or import your agent's transcripts, so that failed tool calls are seen.
          </Empty>
        ) : (
          <Window title="For agent sessions" view={session} context={context} advice={advice} />
        )}
        <Effects effects={await effectsOf(context)} />
      </>
    );
  },
};
