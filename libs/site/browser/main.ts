// Every page is whole without this script. It adds filters, the theme switch and live updates.
import morphdom from "morphdom";

const REFRESH_MS = 2000;
const root = document.documentElement;

function applyFilters(): void {
  const chosen = [...document.querySelectorAll<HTMLInputElement>(".filters input:checked")];
  const words =
    document.querySelector<HTMLInputElement>(".filters [type=search]")?.value.toLowerCase().split(/\s+/) ??
    [];
  const cards = [...document.querySelectorAll<HTMLElement>(".filters ~ article")];
  for (const card of cards) {
    const text = card.textContent?.toLowerCase() ?? "";
    card.hidden =
      chosen.some(({ name, value }) => value && card.dataset[name] !== value) ||
      words.some((word) => !text.includes(word));
  }
  const note = document.getElementById("filter-note");
  const shown = cards.filter(({ hidden }) => !hidden).length;
  const text = shown === 0 ? "Nothing matches." : `${shown} of ${cards.length} shown`;
  if (note && note.textContent !== text) note.textContent = text;
}

/** What the reader has opened, chosen or typed outlives an update. */
function keepReaderState(shown: HTMLElement, fresh: HTMLElement): boolean {
  if (shown instanceof HTMLDetailsElement) fresh.toggleAttribute("open", shown.open);
  return !(shown instanceof HTMLInputElement || shown.id === "filter-note");
}

async function refresh(etag: string | null): Promise<void> {
  let latest = etag;
  if (!document.hidden) {
    try {
      const response = await fetch(location.pathname, { cache: "no-cache" });
      if (!response.ok) throw new Error(response.statusText);
      latest = response.headers.get("etag");
      if (latest !== etag) {
        const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
        morphdom(document.body, fresh.body, { onBeforeElUpdated: keepReaderState });
        applyFilters();
      }
      root.dataset.link = "up";
    } catch {
      root.dataset.link = "down";
    }
  }
  setTimeout(refresh, REFRESH_MS, latest);
}

function switchTheme(): void {
  const dark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  localStorage.setItem("afterloop-theme", root.dataset.theme);
}

addEventListener("input", applyFilters);
addEventListener("pageshow", applyFilters);
addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.closest("#theme")) switchTheme();
});
addEventListener("DOMContentLoaded", () => {
  document.querySelector("[aria-current=page]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  if ("live" in root.dataset) setTimeout(refresh, REFRESH_MS, null);
});
const theme = localStorage.getItem("afterloop-theme");
if (theme) root.dataset.theme = theme;
