// Updates change what a page says, and not where anything is.
import morphdom from "morphdom";
import { showEntries } from "./choices.js";
import { reopen } from "./session.js";

const PAUSE_MS = 2000;
const HEARTBEAT_TIMEOUT_MS = 5000;
const PAGE_TIMEOUT_MS = 60_000;

const element = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;
const problems = { server: "", page: "" };
let etag: string | null = null;

function note(kind: keyof typeof problems, problem: string): void {
  problems[kind] = problem;
  const text = problems.server || problems.page;
  const outage = element("outage");
  if (outage.textContent !== text) outage.textContent = text;
  outage.hidden = !text;
  element("link").hidden = Boolean(text);
}

function asGone(entry: Element): Element {
  entry.classList.add("gone");
  for (const button of entry.querySelectorAll("button")) button.disabled = true;
  return entry;
}

/** Gives each list the order that is shown, with what is new at its end and what has gone still in its place. */
function keepOrder(fresh: Document): boolean {
  let isRearranged = false;
  for (const list of fresh.querySelectorAll("[data-list]")) {
    const shown = [...(document.getElementById(list.id)?.children ?? [])];
    const wanted = new Map([...list.children].map((entry) => [entry.id, entry]));
    const kept = shown.map((entry) => wanted.get(entry.id) ?? asGone(fresh.importNode(entry, true)));
    list.prepend(...kept);
    isRearranged ||= [...list.children].map(({ id }) => id).join() !== [...wanted.keys()].join();
    // The filters decide whether a new entry shows.
    if (list.id === "entries")
      for (const entry of [...list.children].slice(kept.length)) entry.toggleAttribute("hidden", true);
  }
  return isRearranged;
}

/** An edited text is left alone, but its writer learns that someone else has saved another. */
function followsServer(field: HTMLTextAreaElement, saved: string): boolean {
  if (field.value === field.defaultValue || field.value === saved) return true;
  const output = field.form?.querySelector("output");
  if (output && saved !== field.defaultValue) output.value = `The saved sentence is now: ${saved}`;
  return false;
}

/** What the reader has opened, chosen or typed outlives an update. */
function keepReaderState(shown: HTMLElement, fresh: HTMLElement): boolean {
  if (shown instanceof HTMLDetailsElement) fresh.toggleAttribute("open", shown.open);
  if (shown.matches("#entries > *, [data-panel]")) fresh.hidden = shown.hidden;
  if (shown instanceof HTMLTextAreaElement) return followsServer(shown, (fresh as HTMLTextAreaElement).value);
  return !shown.matches("input:not([type=hidden]), output, #pager, #updates, #link");
}

/** What the reader is at: where they type, else what they point at, else the first thing in sight. */
function anchor(): Element | undefined {
  const inSight = (one: Element): boolean => {
    const { top, height } = one.getBoundingClientRect();
    return height > 0 && top + height > 0 && top < innerHeight;
  };
  const candidates = ["main :focus", "main .card :hover", "main .card"];
  return candidates.flatMap((selector) => [...document.querySelectorAll(selector)]).find(inSight);
}

export async function update({ resorts = false } = {}): Promise<void> {
  const { root, source } = document.body.dataset;
  const response = await fetch(`${root}${source}`, {
    headers: etag && !resorts ? { "if-none-match": etag } : {},
    signal: AbortSignal.timeout(PAGE_TIMEOUT_MS),
  });
  const text = await response.text();
  // The sign-in page says why.
  if (response.status === 401) return reopen();
  const hasFailed = !response.ok && response.status !== 304;
  note("page", hasFailed ? "The server cannot update this page. What it shows may be out of date." : "");
  if (!response.ok) return;
  etag = response.headers.get("etag");
  const fresh = new DOMParser().parseFromString(text, "text/html");
  // A page that was empty lacks the script that its first entries need.
  if (fresh.scripts.length > document.scripts.length) return location.reload();
  element("resort").hidden = resorts || !keepOrder(fresh);
  const at = anchor();
  const before = at?.getBoundingClientRect().top;
  const focused = document.activeElement as HTMLElement | null;
  morphdom(element("content"), fresh.getElementById("content") as HTMLElement, {
    onBeforeElUpdated: keepReaderState,
  });
  showEntries({ keepsShown: !resorts });
  // An element loses the focus when it is moved.
  focused?.focus({ preventScroll: true });
  if (at?.isConnected && before !== undefined && !resorts)
    scrollBy(0, at.getBoundingClientRect().top - before);
}

/** A slow page is asked for less often. */
async function repeat(work: () => Promise<unknown>, slack: number): Promise<never> {
  for (let took = 0; ; ) {
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS + slack * took));
    const began = performance.now();
    if (!document.hidden) await work().catch(() => {});
    took = Math.min(performance.now() - began, HEARTBEAT_TIMEOUT_MS);
  }
}

export function keepLive(): void {
  const { root, source } = document.body.dataset;
  if (source) void repeat(update, 4);
  void repeat(async () => {
    const asking = fetch(`${root}healthz`, {
      cache: "no-store",
      signal: AbortSignal.timeout(HEARTBEAT_TIMEOUT_MS),
    });
    const isUp = await asking.then(
      ({ ok }) => ok,
      () => false,
    );
    note("server", isUp ? "" : "The server is not answering. What this page shows may be out of date.");
  }, 0);
}
