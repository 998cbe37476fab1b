import type { Finding, FindingsFile, Lever } from "@afterloop/descriptors";
import { counted } from "@afterloop/events";
import { shellWord } from "@afterloop/shell";
import { Badge, Card, Command, Empty, Facts, Occurrences, Table, Time } from "@afterloop/site/parts";
import type { JSX } from "preact";
import { REQUIREMENTS, whyNoLever } from "./levers.js";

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

function Suggestion({
  finding,
  lever,
  project,
}: {
  finding: Finding;
  lever: Lever;
  project: string;
}): JSX.Element {
  return (
    <div class="inset">
      <h3>Suggested lever — not verified</h3>
      <p>{lever.summary}</p>
      <Targets lever={lever} />
      <p class="muted small">
        Stage: {lever.stage}. Any change requires {lever.requires.join(", ")}.
        {lever.adr.length > 0 && ` Decision records: ${lever.adr.join(", ")}.`}
      </p>
      <Command>
        afterloop insights --finding {shellWord(finding.key)} --project {shellWord(project)}
      </Command>
    </div>
  );
}

export function FindingCard({ finding, project }: { finding: Finding; project: string }): JSX.Element {
  const { key, severity, status, first_seen, last_seen, clean_since, counts, evidence, lever, recent } =
    finding;
  const seen = first_seen !== null && last_seen !== null && (
    <>
      {finding.frequency}, from <Time at={first_seen} /> to <Time at={last_seen} />
      {clean_since !== null && (
        <>
          ; clean since <Time at={clean_since} />
        </>
      )}
    </>
  );
  return (
    <article class="card" id={`finding-${key}`} data-severity={severity} data-status={status}>
      <div class="row spread">
        <div class="row">
          <Badge tone={severity}>{severity}</Badge>
          {status === "resolved" && <Badge tone="resolved">resolved</Badge>}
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
      {lever && <Suggestion finding={finding} lever={lever} project={project} />}
      <details id={`evidence-${key}`}>
        <summary class="muted small">
          Evidence: {evidence.length} of {counted(counts?.occurrences ?? evidence.length, "occurrence")} ·{" "}
          {finding.category} · {key} · {status}
        </summary>
        <Table
          rows={evidence.toReversed()}
          columns={{
            When: ({ ts }) => ts !== null && <Time at={ts} exact />,
            Run: ({ run_id, url }) =>
              url ? (
                <a href={url} rel="noreferrer">
                  {run_id}
                </a>
              ) : (
                run_id
              ),
            PR: ({ pr }) => pr !== null && `#${pr}`,
            Event: ({ event }) => event,
            What: ({ summary }) => summary,
          }}
        />
      </details>
    </article>
  );
}
