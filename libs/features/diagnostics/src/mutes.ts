import { type Context, defineOperation, type Finding } from "@afterloop/descriptors";
import { AfterloopError, byEventTime, type Event, timeField } from "@afterloop/events";
import { key, type ReadableState, type State } from "@afterloop/projection";
import { z } from "zod";
import { describeMute, findingOf } from "./operations.js";

export const MUTES_VIEW = "mutes";
export const MUTE_EVENTS = ["finding.muted", "finding.unmuted"] as const;

const MAX_MUTES = 1000;

type Mute = NonNullable<Finding["muted"]>;
type Decision = { key: string; id: string; time: number; mute?: Mute };

export interface MutesView {
  schema_version: 1;
  /** The latest for each finding, oldest first. */
  decisions: Decision[];
}

const DECISIONS = key<Decision[]>("mutes");

export function noteMute(state: State, event: Event<(typeof MUTE_EVENTS)[number]>): void {
  const { key, id, time, by } = event;
  const all = state.get(DECISIONS) ?? [];
  if (all.some((one) => one.key === key && byEventTime(one, event) > 0)) return;
  const mute =
    event.type === "finding.muted" ? { by, at: time, until: event.until, reason: event.reason } : undefined;
  const others = all.filter((one) => one.key !== key);
  state.set(DECISIONS, [...others, { key, id, time, mute }].sort(byEventTime).slice(-MAX_MUTES));
  state.touch(MUTES_VIEW);
}

export function renderMutes(state: ReadableState): MutesView | undefined {
  const decisions = state.get(DECISIONS);
  return decisions && { schema_version: 1, decisions };
}

export function withMute(finding: Finding, view: MutesView | undefined, now: number): Finding {
  const muted = view?.decisions.find(({ key }) => key === finding.key)?.mute;
  return muted && now < (muted.until ?? Number.POSITIVE_INFINITY) ? { ...finding, muted } : finding;
}

async function decisionOn({ view }: Context, key: string): Promise<Decision | undefined> {
  return (await view<MutesView>(MUTES_VIEW))?.decisions.find((one) => one.key === key);
}

/** Later than the decision before it, whatever the clocks say. */
const timeAfter = (earlier: Decision | undefined): number => Math.max(Date.now(), (earlier?.time ?? 0) + 1);

const byKey = z.object({ key: z.string().describe("as `afterloop findings` shows it") });

export const muteFinding = defineOperation({
  name: "findings.mute",
  summary: "keep a finding from failing a check or sending an alert",
  scope: "decide",
  arguments: ["key"],
  input: byKey.extend({
    until: timeField.optional().describe("a date or time (default: until it is unmuted)"),
    reason: z.string().max(500).optional().describe("for whoever meets it next"),
  }),
  output: z.object({ key: z.string(), by: z.string(), until: z.number().optional(), reason: z.string().optional() }),
  async run({ key, until, reason }, context) {
    findingOf(await context.findings(), key);
    if (until !== undefined && until <= context.now)
      throw new AfterloopError("BAD_REQUEST", `until (${new Date(until).toISOString()}) has passed`);
    const mute = { key, by: context.caller, until, reason };
    await context.publish({ type: "finding.muted", time: timeAfter(await decisionOn(context, key)), ...mute });
    return mute;
  },
  describe: ({ key, ...mute }) => `${key}  ${describeMute(mute)}`,
});

export const unmuteFinding = defineOperation({
  name: "findings.unmute",
  summary: "end a finding's mute",
  scope: "decide",
  arguments: ["key"],
  input: byKey,
  output: z.object({ key: z.string() }),
  async run({ key }, context) {
    const earlier = await decisionOn(context, key);
    if (!earlier) findingOf(await context.findings(), key);
    await context.publish({ type: "finding.unmuted", time: timeAfter(earlier), key, by: context.caller });
    return { key };
  },
  describe: ({ key }) => `${key} is not muted.`,
});
