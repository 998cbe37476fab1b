import type { Page } from "@afterloop/descriptors";
import { counted } from "@afterloop/events";
import { shellWord } from "@afterloop/shell";
import { Badge, Card, Command, Empty, Facts, Time } from "@afterloop/site/parts";
import type { ComponentChildren, JSX } from "preact";
import { describeBacktest, describeCost, notesOn } from "../mistakes-text.js";
import { type Reviewable, reviewOf } from "../operations/mistakes.js";
import type { OwnSections } from "../settings/settings.js";

const TONES = {
  seen: "neutral",
  proposed: "accent",
  accepted: "good",
  dismissed: "neutral",
  retired: "neutral",
};

/** What stands between backticks is code. */
function withCode(text: string): ComponentChildren {
  return text.split("`").map((part, index) => (index % 2 ? <code key={part}>{part}</code> : part));
}

function MistakeCard({ mistake, project }: { mistake: Reviewable; project: string }): JSX.Element {
  const { id, status, title, advice, fix, rule, examples, last_seen, decided, retire, quotes_error } =
    mistake;
  const verb = retire ? "retire" : status === "proposed" && !quotes_error && "accept";
  return (
    <article class="card" id={`mistake-${id}`}>
      <div class="row">
        <Badge tone={TONES[status]}>{status}</Badge>
        <h2>{withCode(title)}</h2>
      </div>
      {advice && <p>{withCode(advice)}</p>}
      {notesOn(mistake).map((note) => (
        <p key={note} class="notice">
          {note}
        </p>
      ))}
      <Facts
        of={{
          Seen: describeCost(mistake),
          Last: mistake.count > 0 && <Time at={last_seen} />,
          "Worked next":
            fix && withCode(`\`${fix.command}\` ${fix.kind}, in ${counted(fix.sessions, "session")}`),
          "Deny rule": rule && withCode(`\`${rule.id}\`, ${rule.status}`),
          Decided: decided && (
            <>
              <Time at={decided.at} /> by {decided.by}
            </>
          ),
        }}
      />
      {examples[0] && (
        <details>
          <summary>{counted(examples.length, "example")}</summary>
          {examples.map(({ session, tool, command, error }) => (
            <pre key={session}>{`${command ?? tool}\n\n${error}`}</pre>
          ))}
        </details>
      )}
      {verb && (
        <Command>
          afterloop mistakes {verb} {shellWord(id)} --project {shellWord(project)}
        </Command>
      )}
    </article>
  );
}

export const mistakesPage: Page<OwnSections> = {
  file: "mistakes.html",
  title: "Mistakes",
  lead: "What this project's agents keep getting wrong, ranked by what preventing it would save.",
  async render(context) {
    const { mistakes, backtest } = await reviewOf(context);
    const shown = mistakes.filter(
      ({ is_work, status, sessions }) =>
        !is_work && status !== "dismissed" && (sessions > 1 || status !== "seen"),
    );
    if (shown.length === 0) {
      return (
        <Empty title="No mistake has recurred yet" command="afterloop import">
          Import the sessions that your agents have written, and run afterloop init so that hooks send each
          new call.
        </Empty>
      );
    }
    return (
      <>
        {shown.map((one) => (
          <MistakeCard key={one.id} mistake={one} project={context.project} />
        ))}
        <Card title="Backtest">
          <p>{describeBacktest(backtest)}</p>
        </Card>
      </>
    );
  },
};
