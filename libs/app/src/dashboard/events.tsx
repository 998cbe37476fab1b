import type { Page } from "@afterloop/descriptors";
import { AfterloopError, counted, EVENT_TYPES, type Event, readTimeOrDate } from "@afterloop/events";
import { Badge, Card, EventsLink, OutsideLink, Table } from "@afterloop/site/parts";
import type { JSX } from "preact";
import type { AppContext } from "../context.js";
import { parseInput } from "../input.js";
import { eventFilters } from "../operations/event-filters.js";
import { queryEvents } from "../operations/events.js";
import type { OwnSections } from "../settings/settings.js";

const THREADS = ["run", "item", "session"];
const TEXTS = ["command", "error", "text"];
const LIMITS = { usual: 200, most: 2000 };

function Fields({ type: _type, project: _project, id: _id, time: _time, ...fields }: Event): JSX.Element {
  const known = Object.entries(fields).filter(([, value]) => value !== undefined);
  const valueFor = (name: string, value: unknown): JSX.Element | string => {
    const text = typeof value === "object" ? JSON.stringify(value) : String(value);
    if (THREADS.includes(name)) return <EventsLink of={{ [name]: text }}>{text}</EventsLink>;
    return name === "url" ? <OutsideLink href={text}>{text}</OutsideLink> : text;
  };
  const texts = known.filter(([name]) => TEXTS.includes(name)).map(([, text]) => text);
  return (
    <div class="detail">
      <p class="row">
        {known
          .filter(([name]) => !TEXTS.includes(name))
          .map(([name, value]) => (
            <span key={name}>
              <span class="muted">{name}</span> {valueFor(name, value)}
            </span>
          ))}
      </p>
      {texts[0] && <pre>{texts.join("\n\n")}</pre>}
    </div>
  );
}

function Search({ query }: { query: Record<string, string> }): JSX.Element {
  const others = Object.keys(eventFilters.shape).filter(
    (name) => query[name] && !["type", "since", ...THREADS].includes(name),
  );
  return (
    <form class="card decide">
      {query.project && <input type="hidden" name="project" value={query.project} />}
      <div class="fields">
        <label>
          Type
          <select name="type">
            {["", ...EVENT_TYPES].map((type) => (
              <option key={type} value={type} selected={type === (query.type ?? "")}>
                {type || "any"}
              </option>
            ))}
          </select>
        </label>
        {[...THREADS, ...others, "since"].map((name) => (
          <label key={name}>
            {name.replace(/^./, (first) => first.toUpperCase())}
            <input
              name={name}
              value={query[name]}
              placeholder={name === "since" ? "YYYY-MM-DD" : undefined}
            />
          </label>
        ))}
      </div>
      <div class="row">
        <button type="submit">Show</button>
      </div>
    </form>
  );
}

async function results(context: AppContext, query: Record<string, string>): Promise<JSX.Element> {
  const input = parseInput(queryEvents, { limit: LIMITS.usual, ...query });
  const limit = Math.min(input.limit, LIMITS.most);
  const { events, stopped_short, cursor } = await queryEvents.run({ ...input, limit }, context);
  const thread = THREADS.find((name) => query[name]);
  const isTrouble = (event: Event): boolean =>
    /fail|rolled_back/.test(`${event.type} ${"outcome" in event && event.outcome}`);
  const more = stopped_short && (
    <p class="row">
      {cursor ? (
        <EventsLink of={{ ...query, cursor }}>
          Only the latest part of the log was searched. Search the part before.
        </EventsLink>
      ) : (
        <EventsLink of={{ ...query, until: events.at(-1)?.time, limit: LIMITS.most }}>
          Earlier events
        </EventsLink>
      )}
    </p>
  );
  return (
    <Card
      title={thread ? `Timeline of the ${thread} ${query[thread]}` : "Newest first"}
      note={`${stopped_short ? "The latest " : ""}${counted(events.length, "event")}`}
    >
      {thread && more}
      {events.length === 0 ? (
        <p class="muted">No event matches.</p>
      ) : (
        <Table
          rows={thread ? events.toReversed() : events}
          columns={{
            "When, UTC": ({ time }) => (
              <time>{new Date(time).toISOString().slice(0, 19).replace("T", " ")}</time>
            ),
            Event: (event) => <Badge tone={isTrouble(event) ? "critical" : "neutral"}>{event.type}</Badge>,
            Fields: (event) => <Fields {...event} />,
          }}
        />
      )}
      {!thread && more}
    </Card>
  );
}

export const eventsPage: Page<OwnSections> = {
  file: "events.html",
  title: "Events",
  lead: "What the numbers are made of. A run, an item or a session is shown as a timeline.",
  isQuery: true,
  async render(context: AppContext, given) {
    const query = { ...given };
    for (const name of ["since", "until"]) {
      const time = given[name] && readTimeOrDate(given[name]);
      if (typeof time === "number") query[name] = new Date(time).toISOString();
    }
    const found = await results(context, query).catch((error) => {
      if (!(error instanceof AfterloopError && error.code === "BAD_REQUEST")) throw error;
      return (
        <p class="notice" role="alert">
          {error.message}
        </p>
      );
    });
    return (
      <>
        <Search query={query} />
        {found}
      </>
    );
  },
};
