// All that the reader chooses is kept in the address, and the page is made to follow that.
declare const rankedSearch: typeof import("../src/search.js").search;

const PAGE_SIZE = 25;
/** What an entry says, without the words that every entry has. */
const SEARCHED = "h2, strong, code, pre, textarea, li, dd";

const all = <Found extends HTMLElement>(selector: string): Found[] => [
  ...document.querySelectorAll<Found>(selector),
];
const queryNow = (): URLSearchParams => new URLSearchParams(location.search);
const searchField = (): HTMLInputElement | undefined => all<HTMLInputElement>("#filters [type=search]")[0];

function remember(change: (query: URLSearchParams) => void): void {
  const query = queryNow();
  change(query);
  history.replaceState(null, "", `${location.pathname}${query.size ? `?${query}` : ""}${location.hash}`);
}

function isChosen({ dataset }: HTMLElement): boolean {
  return all<HTMLInputElement>("#filters :checked").every(
    ({ name, value }) => !value || (dataset[name]?.split(" ").includes(value) ?? true),
  );
}

function matching(entries: HTMLElement[]): HTMLElement[] {
  const field = searchField();
  const chosen = entries.filter(isChosen);
  if (field?.dataset.ranked) {
    const inOrder = chosen.sort((a, b) => Number(a.dataset.place) - Number(b.dataset.place));
    return rankedSearch(inOrder, ({ dataset }) => dataset.text ?? "", field.value);
  }
  const words = field?.value.toLowerCase().split(/\s+/) ?? [];
  return chosen.filter((entry) => {
    const text = [...entry.querySelectorAll(SEARCHED)].map(({ textContent }) => textContent).join(" ");
    return words.every((word) => text.toLowerCase().includes(word));
  });
}

/** Shows the entries that the filters and the page number select. With `keepsShown`, it hides none that is in sight. */
export function showEntries({ keepsShown = false } = {}): void {
  for (const panel of all("[data-panel]")) panel.hidden = !isChosen(panel);
  const [entries, pager] = [all("#entries > *"), document.getElementById("pager")];
  if (!pager) return;
  const found = matching(entries);
  const pages = Math.ceil(found.length / PAGE_SIZE);
  const page = Math.max(1, Math.min(pages, Math.floor(Number(queryNow().get("page"))) || 1));
  const shown = found.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  for (const entry of entries) entry.hidden = !shown.includes(entry) && (!keepsShown || entry.hidden);
  if (searchField()?.dataset.ranked && !keepsShown) document.getElementById("entries")?.prepend(...shown);
  const [note, previous, next] = pager.children as unknown as [HTMLElement, HTMLElement, HTMLElement];
  const first = (page - 1) * PAGE_SIZE;
  const range = pages > 1 ? `${first + 1} to ${first + shown.length} of ${found.length}` : "";
  note.textContent = found.length === 0 ? "Nothing matches." : range;
  [previous.hidden, next.hidden, pager.dataset.page] = [page === 1, page >= pages, String(page)];
}

export function followAddress(): void {
  const query = queryNow();
  for (const input of all<HTMLInputElement>("#filters input")) {
    const value = query.get(input.name);
    if (input.type === "radio") input.checked = value === null ? input.defaultChecked : input.value === value;
    else input.value = value ?? "";
  }
  for (const details of all<HTMLDetailsElement>("details[id]"))
    details.open = query.getAll("open").includes(details.id);
  showEntries();
  // A link may lead to an entry that the filters, or the page number, would hide.
  const target = document.querySelector<HTMLElement>("#entries > :target");
  if (target?.hidden) {
    target.hidden = false;
    target.scrollIntoView();
  }
}

export function onInput({ target }: Event): void {
  if (!(target instanceof HTMLInputElement && target.closest("#filters"))) return;
  remember((query) => {
    if (target.type === "radio" ? target.defaultChecked : !target.value) query.delete(target.name);
    else query.set(target.name, target.value);
    query.delete("page");
  });
  showEntries();
}

export function onToggle({ target }: Event): void {
  if (!(target instanceof HTMLDetailsElement && target.id)) return;
  remember((query) => {
    query.delete("open", target.id);
    if (target.open) query.append("open", target.id);
  });
}

export function turnPage(step: number): void {
  remember((query) =>
    query.set("page", String(Number(document.getElementById("pager")?.dataset.page) + step)),
  );
  showEntries();
  searchField()?.focus();
  scrollTo(0, 0);
}
