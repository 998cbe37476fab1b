import { byEventTime, catalogue, DAY_MS, EVENT_TYPES, type Event, type Topic } from "@afterloop/events";
import { defineProjection, type Key, key, type Projection } from "@afterloop/projection";
import type { Filter, OwnRule } from "./settings.js";

/** A period moves in this many steps. Three are kept: this one, and two for a trend that has just resolved. */
export const STEPS = 24;
/** Values are summed as whole numbers, so that the sum does not depend on their order. */
export const SCALE = 1e6;
const MAX_EXAMPLES = 10;

export interface Bucket {
  step: number;
  /** The events that `among` admits, those of them that `where` does too, and the sum of their `field`. */
  events: number;
  hits: number;
  sum: number;
}

export interface Tally {
  buckets: Bucket[];
  /** The latest hits, oldest first. */
  examples: { id: string; time: number; subject?: string }[];
}

export interface TalliesView {
  schema_version: 1;
  tallies: [rule: string, tally: Tally][];
}

export const talliesView = (topic: Topic): string => `own-rules:${topic}`;
export const stepOf = (time: number, { days }: Pick<OwnRule, "days">): number =>
  Math.floor((time * STEPS) / (days * DAY_MS));

const tallyKey = (rule: string): Key<Tally> => key("tally", rule);

export function ownRulesProjection(topic: Topic, rules: OwnRule[]): Projection {
  return defineProjection({
    name: `own-rules-${topic}`,
    version: [1],
    // A threshold or a title is applied as the view is read, so changing it rebuilds nothing.
    settings: rules.map(({ id, type, where, among, field, days }) => ({
      id,
      type,
      where,
      among,
      field,
      days,
    })),
    topic,
    handles: EVENT_TYPES.filter((type) => catalogue[type].topic === topic),
    views: [talliesView(topic)],
    apply(state, event, rules) {
      for (const rule of rules) {
        if (rule.type !== event.type || !matches(event, rule.among)) continue;
        const value = rule.field === undefined ? 0 : fieldOf(event, rule.field);
        if (typeof value !== "number") continue;
        const tally = state.get(tallyKey(rule.id)) ?? { buckets: [], examples: [] };
        const bucket = bucketAt(tally, stepOf(event.time, rule));
        bucket.events++;
        if (matches(event, rule.where)) {
          bucket.hits++;
          bucket.sum += Math.round(value * SCALE);
          const subject = ["run", "item", "session"].map((name) => fieldOf(event, name)).find(Boolean);
          const example = { id: event.id, time: event.time, subject: subject as string | undefined };
          tally.examples = [...tally.examples, example].sort(byEventTime).slice(-MAX_EXAMPLES);
        }
        state.set(tallyKey(rule.id), tally);
        state.touch(talliesView(topic));
      }
    },
    render(state, _, rules): TalliesView | undefined {
      const tallies = rules.flatMap(({ id }): TalliesView["tallies"] => {
        const tally = state.get(tallyKey(id));
        return tally ? [[id, tally]] : [];
      });
      return tallies[0] && { schema_version: 1, tallies };
    },
  });
}

/** For a step that is too old to be kept, it is a bucket that nothing holds. */
function bucketAt(tally: Tally, step: number): Bucket {
  const known = tally.buckets.findLast((one) => one.step === step);
  if (known) return known;
  const bucket = { step, events: 0, hits: 0, sum: 0 };
  tally.buckets = [...tally.buckets, bucket].sort((a, b) => a.step - b.step).slice(-3 * (STEPS + 1));
  return bucket;
}

function fieldOf(event: Event, field: string): unknown {
  const attribute = /^attributes\.(.+)/.exec(field)?.[1];
  if (attribute === undefined) return (event as Record<string, unknown>)[field];
  return event.type === "custom" ? event.attributes?.[attribute] : undefined;
}

/** A list on either side matches if any of its entries does. Letter case means nothing. */
function matches(event: Event, filter: Filter): boolean {
  const wordsOf = (value: unknown): string[] => [value ?? []].flat().map((one) => String(one).toLowerCase());
  return Object.entries(filter).every(([field, wanted]) => {
    const value = fieldOf(event, field);
    if (typeof wanted !== "object" || Array.isArray(wanted))
      return wordsOf(value).some((word) => wordsOf(wanted).includes(word));
    const { above = Number.NEGATIVE_INFINITY, below = Number.POSITIVE_INFINITY } = wanted;
    return typeof value === "number" && value > above && value < below;
  });
}
