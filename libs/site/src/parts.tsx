import { dayOf } from "@afterloop/events";
import type { ComponentChildren, JSX } from "preact";

export { DailyBars, Legend, Occurrences } from "./plots.js";

type Children = { children?: ComponentChildren };

export function Card({
  title,
  note,
  children,
}: Children & { title?: string; note?: ComponentChildren }): JSX.Element {
  return (
    <section class="card">
      {title && (
        <div class="row spread">
          <h2>{title}</h2>
          {note && <span class="muted small">{note}</span>}
        </div>
      )}
      {children}
    </section>
  );
}

export function Badge({ tone, children }: Children & { tone: string }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** In UTC, so that a page reads the same for everyone. */
export function Time({ at, exact }: { at: number; exact?: boolean }): JSX.Element {
  const iso = new Date(at).toISOString();
  return (
    <time dateTime={iso} title={iso}>
      {exact ? `${dayOf(at)} ${iso.slice(11, 16)} UTC` : dayOf(at)}
    </time>
  );
}

/** One click selects it all. */
export function Command({ children }: Children): JSX.Element {
  return <pre class="command">{children}</pre>;
}

/** Says what to send, and gives a command that does. */
export function Empty({
  title,
  command,
  children,
}: Children & { title: string; command: string }): JSX.Element {
  return (
    <Card title={title}>
      <p class="muted">{children}</p>
      <Command>{command}</Command>
    </Card>
  );
}

export function Figures({
  of,
}: {
  of: [label: string, value: string | number, tone?: string][];
}): JSX.Element {
  return (
    <dl class="figures">
      {of.map(([label, value, tone = ""]) => (
        <div key={label} class={`card ${tone}`}>
          <dt>{label}</dt>
          <dd>{value.toLocaleString("en-US")}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Leaves out an entry that has no value. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }): JSX.Element {
  const known = Object.entries(of).filter(([, value]) => value || value === 0);
  return (
    <dl class="facts">
      {known.flatMap(([term, value]) => [<dt key={term}>{term}</dt>, <dd key={`${term}:`}>{value}</dd>])}
    </dl>
  );
}

/** On a phone, each row becomes a short list. */
export function Table<Row>(props: {
  rows: readonly Row[];
  columns: Record<string, (row: Row) => ComponentChildren>;
}): JSX.Element {
  const columns = Object.entries(props.columns);
  return (
    <table>
      <thead>
        <tr>
          {columns.map(([label]) => (
            <th key={label} scope="col">
              {label}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {props.rows.map((row) => (
          <tr key={row}>
            {columns.map(([label, cell]) => (
              <td key={label} data-label={label}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
