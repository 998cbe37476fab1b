import { type Event, messageOf, scrub } from "@afterloop/events";
import type { Projection } from "./contract.js";
import type { Screened } from "./screen.js";
import type { Change, ViewId } from "./store.js";
import type { Workspace } from "./workspace.js";

type Entry = Screened["events"][number];

export interface Folded {
  touched: ViewId[];
  /** Events on which `apply` threw. They leave no trace in the state. */
  failed: (Entry & { detail: string })[];
}

/** Shares a project's state with the projection's own keys, which all start with "[". */
function seenKey(event: Event): string {
  return `#${event.id}`;
}

/** Applies the events that the projection has not seen, leaving the result in the workspace. */
export async function fold(projection: Projection, workspace: Workspace, entries: Entry[]): Promise<Folded> {
  const fresh = projection.deduplicates ? byProject(entries) : await unseenByProject(workspace, entries);
  const failures = new Map<Entry, string>();
  const touched: ViewId[] = [];

  for (let pending = [...fresh.keys()]; pending.length > 0; ) {
    const outcomes = await workspace.run(pending, (draft, project) => {
      for (const entry of fresh.get(project) ?? []) {
        if (failures.has(entry)) continue;
        try {
          projection.apply(draft, entry.event);
        } catch (error) {
          if (draft.missing.size > 0) throw error;
          failures.set(entry, scrub(messageOf(error)));
          draft.discard();
          return undefined;
        }
      }
      return draft.touched;
    });
    pending = [];
    for (const [project, views] of outcomes) {
      if (views) for (const view of views) touched.push({ project, view });
      else pending.push(project);
    }
  }
  return { touched, failed: [...failures].map(([entry, detail]) => ({ ...entry, detail })) };
}

function byProject(entries: Entry[]): Map<string, Entry[]> {
  const groups = new Map<string, Entry[]>();
  for (const entry of entries) {
    const group = groups.get(entry.event.project);
    if (group) group.push(entry);
    else groups.set(entry.event.project, [entry]);
  }
  return groups;
}

/** The first event with an id is the one that counts. */
async function unseenByProject(workspace: Workspace, entries: Entry[]): Promise<Map<string, Entry[]>> {
  const firsts = new Map<string, Map<string, Entry>>();
  for (const entry of entries) {
    const byKey = firsts.get(entry.event.project) ?? new Map<string, Entry>();
    firsts.set(entry.event.project, byKey);
    const key = seenKey(entry.event);
    if (!byKey.has(key)) byKey.set(key, entry);
  }
  const seen = await workspace.load([...firsts].map(([project, byKey]) => [project, [...byKey.keys()]]));

  const unseen = new Map<string, Entry[]>();
  [...firsts].forEach(([project, byKey], row) => {
    const fresh = [...byKey].filter((_, column) => seen[row]?.[column] === null);
    for (const [key] of fresh) workspace.put(project, key, "");
    if (fresh.length > 0)
      unseen.set(
        project,
        fresh.map(([, entry]) => entry),
      );
  });
  return unseen;
}

export async function render(
  projection: Projection,
  workspace: Workspace,
  views: ViewId[],
): Promise<NonNullable<Change["views"]>> {
  const names = new Map<string, string[]>();
  for (const { project, view } of views) {
    const known = names.get(project);
    if (known) known.push(view);
    else names.set(project, [view]);
  }
  const rendered = await workspace.run(names.keys(), (draft, project) =>
    (names.get(project) ?? []).map((view) => ({
      project,
      view,
      json: JSON.stringify(projection.render(draft, view)) ?? null,
      ttlMs: projection.viewTtlMs?.(view),
    })),
  );
  return [...rendered.values()].flat();
}

/** During a rebuild, views are only listed. Those that come and go are not, or the list would grow with the log. */
export async function owe(
  projection: Projection,
  workspace: Workspace,
  touched: ViewId[],
): Promise<Pick<Change, "views" | "unlisted">> {
  const expires = ({ view }: ViewId): boolean => projection.viewTtlMs?.(view) !== undefined;
  const rendered = await render(projection, workspace, touched.filter(expires));
  const living = rendered.filter(({ json }) => json !== null).map(({ project, view }) => ({ project, view }));
  return {
    views: [...touched.filter((id) => !expires(id)), ...living],
    unlisted: rendered.filter(({ json }) => json === null),
  };
}
