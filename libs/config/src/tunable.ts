// The trust rule. A file that was found in a repository may tune the numbers and switches that are listed here.
// Every other setting needs trust, and so does a new one until it is added.
import { groupBy } from "@afterloop/events";
import { isSection } from "./layers.js";

/** By section. `*` is any name. */
const SECTIONS = {
  lessons: "enabled window max_age_days min_count max_lessons max_chars holdout",
  mistakes: "window_days min_sessions",
  redirects: "min_failures min_sessions within_calls",
  diagnostics: "window_runs window_days tail",
  "diagnostics.*": "count share min_runs ratio days",
  retro:
    "enabled include_abandoned fix_attempts kicks stall_days rework_commits late_days max_items min_arm_items",
  "retro.analyst": "timeout_ms retry_after_ms daily_tokens",
  tiers:
    "low_ceiling balanced_ceiling thread_floor change_floor language_floor thread_minutes subagent_minutes idle_minutes",
  "tiers.prices.*": "input output cached cache_written",
};
const IN_SECTIONS = Object.entries(SECTIONS).flatMap(([section, names]) =>
  names.split(" ").map((name) => `${section}.${name}`),
);

/** `kafka.tls` is a switch too, but turning it off would expose a password. */
export const TUNABLE = [
  ...["read_deadline_ms", "publish_timeout_ms", "port"],
  ...["kafka.partitions", "kafka.replication_factor", "kafka.session_timeout_ms"],
  ...IN_SECTIONS,
  ...IN_SECTIONS.map((path) => `projects.*.${path}`),
];

/** Each of these is trusted as a whole, so that no edit can take the TLS away from a trusted address. */
const CONNECTIONS = ["kafka", "registry", "redis", "github"];

/** Each entry of these is trusted by itself, so that adding or removing one locks no one else out. */
const LISTS = /^(tokens|(projects\..*\.)?mistakes\.trusted_keys)$/;

/** A setting that needs trust, such as `url` or `lessons.catalogue`. */
export interface Guarded {
  path: string[];
  value: unknown;
}

/** Divides a file's settings into those that anyone may set, and those that need trust. */
export function splitByTrust(values: Record<string, unknown>): { tuned: unknown; guarded: Guarded[] } {
  const { tuned = {}, rest } = split(
    values,
    TUNABLE.map((path) => path.split(".")),
  );
  return { tuned, guarded: settingsIn(rest, []) };
}

function split(value: unknown, allowed: string[][]): { tuned?: unknown; rest?: unknown } {
  if (allowed.length === 0) return { rest: value };
  if (!isSection(value)) {
    const isNumberOrSwitch = typeof value === "number" || typeof value === "boolean";
    const isAllowed = isNumberOrSwitch && allowed.some((path) => path.length === 0);
    // A heading with all its lines commented out reads as null.
    return isAllowed || value === null ? { tuned: value } : { rest: value };
  }
  const parts = Object.entries(value).map(([name, inner]) => {
    const below = allowed.filter(([first]) => first === name || first === "*").map((path) => path.slice(1));
    return { name, ...split(inner, below) };
  });
  const entriesOf = (side: "tuned" | "rest"): [string, unknown][] =>
    parts.flatMap((part) => (part[side] === undefined ? [] : [[part.name, part[side]]]));
  const [tuned, rest] = [entriesOf("tuned"), entriesOf("rest")];
  return {
    tuned: tuned[0] || !rest[0] ? Object.fromEntries(tuned) : undefined,
    rest: rest[0] && Object.fromEntries(rest),
  };
}

/** One for each key of the file, or of a feature's section in it. */
function settingsIn(value: unknown, path: string[]): Guarded[] {
  const [first = ""] = path;
  const depth = first === "projects" ? 4 : CONNECTIONS.includes(first) ? 1 : 2;
  if (value === undefined) return [];
  if (Array.isArray(value) && value.length > 0 && LISTS.test(path.join(".")))
    return value.map((entry) => ({ path, value: [entry] }));
  if (path.length === depth || !isSection(value)) return [{ path, value }];
  return Object.entries(value).flatMap(([name, inner]) => settingsIn(inner, [...path, name]));
}

/** Puts the entries of each list together again. */
export function rejoin(settings: Guarded[]): Guarded[] {
  return [...groupBy(settings, ({ path }) => JSON.stringify(path)).values()].map((same) =>
    same[1] ? { path: same[1].path, value: same.flatMap(({ value }) => value) } : (same[0] as Guarded),
  );
}

/** In the shape of afterloop.yaml. */
export function asValues({ path, value }: Guarded): unknown {
  return path.reduceRight((inner, name) => ({ [name]: inner }), value);
}

/** For messages. A key is a stranger's text too, and an agent may read the message, so only one word of it is shown. */
export function nameOf({ path }: Guarded): string {
  return path
    .map((name, index) => (/^\w{1,24}$/.test(name) && (index !== 1 || path[0] !== "projects") ? name : "*"))
    .join(".");
}
