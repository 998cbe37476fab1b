import type { Page } from "../page.js";
import { diagnostics } from "./diagnostics.js";
import { knowledge } from "./knowledge.js";
import { lessons } from "./lessons.js";
import { levers } from "./levers.js";
import { overview } from "./overview.js";
import { retro } from "./retro.js";
import { routing } from "./routing.js";
import { rules } from "./rules.js";

/** In the order of the navigation. A new page is one more entry here. */
export const PAGES: readonly Page[] = [
  overview,
  diagnostics,
  levers,
  lessons,
  rules,
  routing,
  retro,
  knowledge,
];
