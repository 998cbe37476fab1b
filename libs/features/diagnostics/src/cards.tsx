import type { Finding, FindingsFile, Lever } from "@afterloop/descriptors";
import { counted } from "@afterloop/events";
import { shellWord } from "@afterloop/shell";
import {
  Badge,
  Card,
  Command,
  Decide,
  Decided,
  Empty,
  EventsLink,
  Facts,
  Occurrences,
  OutsideLink,
  Table,
  Time,
} from "@afterloop/site/parts";
import type { JSX } from "preact";
import { REQUIREMENTS, whyNoLever } from "./levers.js";
import { isPerStage } from "./rule.js";
import { RULES } from "./rules/index.js";

export function NoRuns(): JSX.Element {
  return (
    <Empty
      title="No runs yet"
      command={`afterloop emit '{"type":"run.finished","run":"r1","outcome":"success"}'`}
    >
      Have each run send stage.finished and run.finished, or load past runs with afterloop import.
    </Empty>
  );
}

export function Gaps({ gaps }: Pick<FindingsFile, "gaps">): JSX.Element | null {
  if (gaps.length === 0) return null;
  return (
    <Card title="Gaps" note="Missing data is not health">
      <ul class="list">
        {gaps.map(({ id, title, detail }) => (
          <li key={id} id={`gap-${id}`}>
            <strong>{title}</strong>
            <span class="muted">{detail}</span>
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function Targets({ lever }: { lever: Lever }): JSX.Element {
  return (
    <Table
      rows={lever.targets}
      columns={{
        Target: ({ ref }) => ref,
        Kind: ({ kind }) => kind,
        Requires: ({ requires, gate }) => (
          <>
            <code>{requires}</code>: {REQUIREMENTS[requires]}
            {gate && ` (${gate})`}
          </>
        ),
      }}
    />
  );
}

function Suggestion({ finding, lever }: { finding: Finding; lever: Lever }): JSX.Element {
  return (
    <details id={`lever-${finding.key}`}>
      <summary>Where to look, not verified</summary>
      <p>{lever.summary}</p>
      <Targets lever={lever} />
      <p class="muted small">
        Stage: {lever.stage}. Any change requires {lever.requires.join(", ")}.
        {lever.adr.length > 0 && ` Decision records: ${lever.adr.join(", ")}.`}
      </p>
      <Command>afterloop insights --finding {shellWord(finding.key)}</Command>
    </details>
  );
}

function Muting({ finding: { key, muted } }: { finding: Finding }): JSX.Element {
  if (muted)
    return (
      <>
        <p>
          <Decided verb="Muted" {...muted} />{" "}
          <span class="muted small">
            {muted.until && (
              <>
                until <Time at={muted.until} />
              </>
            )}{" "}
            {muted.reason}
          </span>
        </p>
        <Decide input={{ key }} choices={[["Unmute", "findings.unmute"]]} />
      </>
    );
  return (
    <details id={`mute-${key}`}>
      <summary>Mute it</summary>
      <Decide
        input={{ key }}
        choices={[["Mute", "findings.mute"]]}
        otherwise={<Command>afterloop findings mute {shellWord(key)}</Command>}
      >
        <div class="fields">
          <label>
            Until (UTC; optional)
            <input type="date" name="until" />
          </label>
          <label>
            Reason
            <input name="reason" maxLength={500} />
          </label>
        </div>
      </Decide>
    </details>
  );
}

/** Its evidence, if that is all of its occurrences, and else the narrowest query that holds them. */
function eventsOf({
  id,
  key,
  category,
  counts,
  first_seen: since,
  evidence,
}: Finding): Parameters<typeof EventsLink>[0]["of"] {
  const [type, another] = new Set(evidence.map(({ event }) => event));
  const rule = RULES.find((one) => isPerStage(one) && id.startsWith(`${one.id}-`));
  const narrowed = rule
    ? { field: "stage", value: id.slice(rule.id.length + 1) }
    : id === "runs-failed" && { field: "outcome", value: "failed" };
  const isWhole = type && category !== "own" && evidence.length === counts?.occurrences;
  return { type: another ? undefined : type, ...(isWhole ? { finding: key } : { since }), ...narrowed };
}

export function FindingCard({ finding }: { finding: Finding }): JSX.Element {
  const { key, severity, status, first_seen, last_seen, clean_since, counts, evidence, lever, recent } =
    finding;
  const seen = first_seen !== null && last_seen !== null && (
    <>
      <EventsLink of={eventsOf(finding)}>{finding.frequency}</EventsLink>, from <Time at={first_seen} /> to{" "}
      <Time at={last_seen} />
      {clean_since !== null && (
        <>
          ; clean since <Time at={clean_since} />
        </>
      )}
    </>
  );
  return (
    <article
      class="card"
      id={`finding-${key}`}
      data-severity={severity}
      data-status={finding.muted ? "muted" : status}
    >
      <div class="row spread">
        <div class="row">
          <Badge tone={severity}>{severity}</Badge>
          {status === "resolved" && <Badge tone="resolved">resolved</Badge>}
          {finding.muted && <Badge tone="neutral">muted</Badge>}
          <h2>{finding.title}</h2>
          {counts && counts.reopened > 0 && (
            <Badge tone="neutral">reopened {counted(counts.reopened, "time")}</Badge>
          )}
        </div>
        {recent && <Occurrences marks={recent} tone={severity} />}
      </div>
      <Facts
        of={{
          Fact: <strong>{finding.fact}</strong>,
          Hypothesis: finding.hypothesis && (
            <>
              {finding.hypothesis} <span class="muted">Not verified.</span>
            </>
          ),
          Impact: finding.impact,
          Seen: seen || finding.frequency,
          Lever: !lever && <span class="muted">None. {whyNoLever(finding)}</span>,
        }}
      />
      {lever && <Suggestion finding={finding} lever={lever} />}
      <details id={`evidence-${key}`}>
        <summary>
          Evidence: {evidence.length} of {counted(counts?.occurrences ?? evidence.length, "occurrence")} ·{" "}
          {finding.category} · {key} · {status}
        </summary>
        <Table
          id={`rows-${key}`}
          idOf={(row) =>
            `${row.run_id}-${evidence.filter(({ run_id }) => run_id === row.run_id).indexOf(row)}`
          }
          rows={evidence.toReversed()}
          columns={{
            When: ({ ts }) => ts !== null && <Time at={ts} exact />,
            Run: ({ run_id, url, event }) => (
              <span class="row">
                {event && finding.category !== "own" ? (
                  <EventsLink of={{ run: run_id }}>{run_id}</EventsLink>
                ) : (
                  run_id
                )}
                {url && <OutsideLink href={url}>source</OutsideLink>}
              </span>
            ),
            PR: ({ pr }) => pr !== null && <EventsLink of={{ item: `pr-${pr}` }}>#{pr}</EventsLink>,
            Event: ({ event }) => event,
            What: ({ summary }) => summary,
          }}
        />
      </details>
      {(finding.muted || status === "active") && <Muting finding={finding} />}
    </article>
  );
}
