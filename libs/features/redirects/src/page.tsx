import type { Page } from "@afterloop/descriptors";
import { counted } from "@afterloop/events";
import { shellWord } from "@afterloop/shell";
import { Badge, Card, Command, Empty, Facts, Table, Time } from "@afterloop/site/parts";
import type { JSX } from "preact";
import type { Rule } from "./candidates.js";
import type { ToolErrorsView } from "./errors.js";
import { scopeOf } from "./pattern.js";
import type { OwnSettings } from "./settings.js";
import { type Candidate, rulesOf, TOOL_ERRORS_VIEW } from "./view.js";

function Diff({ rule }: { rule: Rule }): JSX.Element {
  return (
    <pre>
      <span class="removed">- {rule.before}</span>
      {"\n"}
      <span class="added">+ {rule.after}</span>
    </pre>
  );
}

function CandidateCard({ candidate, project }: { candidate: Candidate; project: string }): JSX.Element {
  const { id, status, shape, scope, evidence, backtest } = candidate;
  return (
    <article class="card" id={`rule-${id}`}>
      <div class="row">
        <Badge tone={status === "pending" ? "accent" : "neutral"}>{status}</Badge>
        <h2>Candidate {id}</h2>
        <span class="muted small">{shape}</span>
      </div>
      <Diff rule={candidate} />
      <Facts
        of={{
          Scope: <code>{scope}</code>,
          Evidence: (
            <>
              ×{evidence.count} across {counted(evidence.sessions, "session")}, last on{" "}
              <Time at={evidence.last_seen} />
            </>
          ),
          Backtest: `stops ${counted(backtest.failures_stopped, "past failure")}; blocks ${backtest.successes_blocked} that worked`,
        }}
      />
      {status === "pending" && (
        <Command>
          afterloop rules approve {shellWord(id)} --project {shellWord(project)}
        </Command>
      )}
    </article>
  );
}

export const rulesPage: Page<OwnSettings> = {
  file: "rules.html",
  title: "Redirect rules",
  lead: "Commands that keep failing, and the near-identical ones that work. A person approves each rule.",
  async render(context) {
    const { candidates, rules, rewritten } = await rulesOf(context);
    const errors = (await context.view<ToolErrorsView>(TOOL_ERRORS_VIEW))?.errors ?? [];
    const { rules: rewrites, problems } = context.settings.redirects.rewrite;
    return (
      <>
        {problems.map((problem) => (
          <p key={problem} class="notice">
            In afterloop.yaml, {problem}
          </p>
        ))}
        {candidates.length + rules.length === 0 && (
          <Empty title="No candidates yet" command="afterloop import">
            Import the transcripts that you have, and run afterloop init so that hooks send each new tool
            call.
          </Empty>
        )}
        <div class="columns">
          {candidates
            .filter(({ id, status }) => status !== "approved" && !rewrites.some((one) => one.id === id))
            .map((one) => (
              <CandidateCard key={one.id} candidate={one} project={context.project} />
            ))}
        </div>
        {rules.length > 0 && (
          <Card title="Active rules" note="They deny the command and name the good one">
            <Table
              rows={rules}
              columns={{
                Rule: ({ id }) => <code>{id}</code>,
                Example: (rule) => <Diff rule={rule} />,
                Scope: ({ scope }) => <code>{scope}</code>,
                Approved: ({ by, decided_at }) => (
                  <>
                    <Time at={decided_at} /> by {by}
                  </>
                ),
                Stopped: ({ stopped }) => counted(stopped, "failure"),
              }}
            />
          </Card>
        )}
        {rewrites.length > 0 && (
          <Card title="Rewrite rules" note="From afterloop.yaml">
            <Table
              rows={rewrites}
              columns={{
                Rule: ({ id }) => <code>{id}</code>,
                Scope: (rule) => <code>{scopeOf(rule)}</code>,
                Becomes: ({ to }) => <code>{to.join(" ") || "(dropped)"}</code>,
                Corrected: ({ id }) =>
                  counted(Object.hasOwn(rewritten, id) ? (rewritten[id] ?? 0) : 0, "call"),
              }}
            />
          </Card>
        )}
        {errors.length > 0 && (
          <Card title="Most frequent tool errors">
            <Table
              rows={errors}
              columns={{
                Source: ({ source }) => <code>{source}</code>,
                Class: (error) => error.class ?? <span class="muted">none</span>,
                Count: ({ count }) => count,
                "Last seen": ({ last_seen }) => <Time at={last_seen} />,
                Example: ({ example }) => <code>{example}</code>,
              }}
            />
          </Card>
        )}
      </>
    );
  },
};
