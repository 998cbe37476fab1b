import type { Reports } from "@afterloop/client/internal";
import { counted, DAY_MS } from "@afterloop/events";
import {
  type LessonsView,
  lessonExpiry,
  PIPELINE_VIEW,
  SESSION_VIEW,
  selectLessons,
} from "@afterloop/lessons";
import type { JSX } from "preact";
import { Effects } from "../effects.js";
import type { Page } from "../page.js";
import { Badge, Card, Empty, Table, Time } from "../parts.js";

function Window({
  title,
  view,
  reports,
}: {
  title: string;
  view: LessonsView;
  reports: Reports;
}): JSX.Element {
  const settings = reports.settings.lessons;
  const block = selectLessons(view.signals, settings, reports);
  const young = view.signals.filter(({ time }) => time >= reports.now - settings.maxAgeDays * DAY_MS);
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

export const lessons: Page = {
  file: "lessons.html",
  title: "Lessons",
  lead: "The block exactly as agents get it, and the signals behind it.",
  async render(reports) {
    const pipeline = await reports.lessons(PIPELINE_VIEW);
    const session = await reports.lessons(SESSION_VIEW);
    const isEmpty = ({ signals, unlisted }: LessonsView): boolean => signals.length + unlisted.length === 0;
    return (
      <>
        {!reports.settings.lessons.enabled && (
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
            title={`For ${reports.settings.lessons.stages.join(", ")}`}
            view={pipeline}
            reports={reports}
          />
        )}
        {isEmpty(session) ? (
          <Empty title="No session signals yet" command="afterloop init">
            Install the hooks, or import your agent's transcripts, so that failed tool calls are seen.
          </Empty>
        ) : (
          <Window title="For agent sessions" view={session} reports={reports} />
        )}
        <Effects effects={await reports.effects()} />
      </>
    );
  },
};
