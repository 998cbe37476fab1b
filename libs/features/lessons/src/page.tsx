import type { Advice, Context, Page } from "@afterloop/descriptors";
import { counted, DAY_MS, percent } from "@afterloop/events";
import { isSeenInSessions } from "@afterloop/failures";
import { Badge, Card, Empty, EventsLink, Table, Time } from "@afterloop/site/parts";
import type { JSX } from "preact";
import { effectsOf } from "./effects.js";
import { Effects, type Listed } from "./effects-card.js";
import { type Lesson, lessonExpiry, selectLessons } from "./select.js";
import type { OwnSettings } from "./settings.js";
import type { Effect } from "./trials.js";
import { type LessonsView, PIPELINE_VIEW, SESSION_VIEW, windowOf } from "./view.js";

function eventsOf(signal: string): Parameters<typeof EventsLink>[0]["of"] {
  const [kind, value] = signal.split(/:(.*)/);
  if (kind === "tool") return { class: value };
  if (kind === "axis") return { type: "review.signal", field: "axes", value };
  return { type: "guardrail.skipped", field: kind === "rule" ? "rules" : "reason", value };
}

/** Each lesson that agents get or that has been measured, with who gets it. */
function listed(
  context: Context<OwnSettings>,
  views: [LessonsView, LessonsView],
  advice: Advice[],
  effects: Effect[],
): Listed[] {
  const settings = context.settings.lessons;
  const [stages, sessions] = views.map(
    ({ signals }) => selectLessons(signals, settings, { now: context.now, advice }).lessons,
  ) as [Lesson[], Lesson[]];
  const ids = new Set([...advice, ...stages, ...sessions, ...effects].map(({ id }) => id));
  return [...ids].map((id) => {
    const isIn = (lessons: { id: string }[]): boolean => lessons.some((one) => one.id === id);
    const places = [
      isIn(stages) && `to ${settings.stages.join(" and ")}`,
      isIn(sessions) && "at the start of a session",
      isIn(advice) && isSeenInSessions(id) && "just after its failure",
    ].filter(Boolean);
    const withheld =
      settings.holdout > 0 && isSeenInSessions(id) ? `; withheld from ${percent(settings.holdout)}` : "";
    const delivery = places[0] ? `Given ${places.join(", and ")}${withheld}.` : "In no prompt now.";
    return {
      id,
      text: advice.find((one) => one.id === id)?.text ?? settings.catalogue.get(id),
      delivery: settings.enabled ? delivery : "Not given: lessons are switched off.",
      effect: effects.find((one) => one.id === id),
    };
  });
}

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
    if (block.lessons.some((lesson) => lesson.id === id))
      return settings.enabled ? (
        <Badge tone="good">in the block</Badge>
      ) : (
        <Badge tone="neutral">switched off</Badge>
      );
    if (!settings.catalogue.has(id)) return <Badge tone="warning">has no lesson</Badge>;
    const reason = count < settings.minCount ? "too rare" : "no room";
    return <Badge tone="neutral">{count === 0 ? "expired" : reason}</Badge>;
  };
  return (
    <Card
      title={title}
      note={`From the newest ${counted(view.signals.length, "signal")}${settings.holdout > 0 ? ", before the holdout" : ""}`}
    >
      {!settings.enabled ? (
        <p class="muted">Lessons are switched off, so the block is empty.</p>
      ) : block.text ? (
        <pre>{block.text}</pre>
      ) : (
        <p class="muted">The block is empty: no recent mistake has recurred.</p>
      )}
      <details id={`signals-${title.replace(/\W+/g, "-")}`}>
        <summary>The signals behind it</summary>
        <Table
          rows={[...signals.sort((a, b) => b.count - a.count), ...view.unlisted]}
          columns={{
            Signal: ({ id }) => <code>{id}</code>,
            State: stateOf,
            Count: ({ id, count }) =>
              count && (
                <EventsLink of={{ ...eventsOf(id), since: young.findLast((one) => one.id === id)?.time }}>
                  {count}
                </EventsLink>
              ),
            "Last seen": ({ last_seen }) => <Time at={last_seen} />,
            Expires: ({ id }) => {
              const expiry = lessonExpiry(id, young, settings);
              return expiry !== undefined && <Time at={expiry} />;
            },
          }}
        />
      </details>
    </Card>
  );
}

export const lessonsPage: Page<OwnSettings> = {
  file: "lessons.html",
  title: "Lessons",
  lead: "What agents are told, when, and whether it changes what they do.",
  async render(context) {
    const pipeline = await windowOf(context, PIPELINE_VIEW);
    const session = await windowOf(context, SESSION_VIEW);
    const advice = await context.advice();
    const lessons = listed(context, [pipeline, session], advice, await effectsOf(context));
    const isEmpty = ({ signals, unlisted }: LessonsView): boolean => signals.length + unlisted.length === 0;
    return (
      <>
        {!context.settings.lessons.enabled && (
          <p class="notice">Lessons are switched off, so agents get none of this.</p>
        )}
        {lessons[0] && <Effects lessons={lessons} />}
        {isEmpty(pipeline) && advice.length === 0 ? (
          <Empty
            title="No pipeline signals yet"
            command={`afterloop emit '{"type":"review.signal","run":"r1","axes":["types"]}'`}
          >
            Send guardrail.skipped when a guardrail rejects a change, and review.signal when a review finds
            fault.
          </Empty>
        ) : (
          <Window
            title={`The block for ${context.settings.lessons.stages.join(", ")}`}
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
          <Window title="The block for agent sessions" view={session} context={context} advice={advice} />
        )}
      </>
    );
  },
};
