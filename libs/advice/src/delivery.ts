// The record of who got which advice, and who was kept from it. Only this file writes or reads its events.
import type { Event, EventInput } from "@afterloop/events";
import { type Advice, adviceIdFor, mistakeIdIn, whereSeen } from "./advice.js";
import type { GateVerdict } from "./rules/check.js";

/** Who reads. One that names nothing leaves no record. */
export interface Reader {
  session?: string;
  run?: string;
  item?: string;
}

export interface Delivery extends Reader {
  moment: "start" | "failure" | "command";
  stage: string;
  given: Advice[];
  /** With a holdout: the advice whose arm was drawn, and the part of it that was withheld. */
  trial?: { drawn: Advice[]; heldOut: Advice[] };
  verdict: GateVerdict;
}

export function deliveryEvents(delivery: Delivery | undefined): EventInput[] {
  if (!delivery) return [];
  const { moment, stage, session, run, item, given, trial, verdict } = delivery;
  const ids = (advice: Advice[]): string[] => advice.map(({ id }) => id);
  const held_out = trial && ids(trial.heldOut);
  if (moment === "start" && stage === "session" && session !== undefined)
    return [{ type: "session.started", session, lessons: ids(given), held_out }];
  if (moment === "start") {
    const accepted = ids(trial?.drawn ?? []).filter(mistakeIdIn);
    const drawn = accepted[0] ? accepted : undefined;
    return (run ?? item) === undefined
      ? []
      : [{ type: "lessons.loaded", stage, run, item, ids: ids(given), held_out, drawn }];
  }
  if (session === undefined) return [];
  const events: EventInput[] = (trial?.drawn ?? (moment === "failure" ? given : [])).map((one) => ({
    type: "advice.given",
    session,
    mistake: one.mistake as string,
    rule: one.rule?.id,
    held_out: trial?.heldOut.includes(one),
  }));
  if (verdict.decision !== "pass")
    events.push({ type: "gate.fired", session, rule: verdict.rule, mode: verdict.decision });
  return events;
}

/** A delivery as the log has it, by the ids under which advice is measured. */
export interface Recorded {
  moment: Delivery["moment"];
  given: string[];
  /** With a holdout: the two arms. */
  trial?: { given: string[]; heldOut: string[] };
}

export function readDelivery(event: Event<"lessons.loaded" | "session.started" | "advice.given">): Recorded {
  if (event.type === "advice.given") {
    const ids = [adviceIdFor(event.mistake)];
    const arms = event.held_out ? { given: [], heldOut: ids } : { given: ids, heldOut: [] };
    const trial = event.held_out === undefined ? undefined : arms;
    return { moment: event.rule ? "command" : "failure", given: arms.given, trial };
  }
  const given = event.type === "session.started" ? (event.lessons ?? []) : event.ids;
  const wasDrawn = (id: string): boolean | undefined =>
    event.type === "session.started"
      ? !mistakeIdIn(id) || whereSeen(id) === "sessions"
      : !mistakeIdIn(id) || event.drawn?.includes(id);
  const trial = event.held_out && { given: given.filter(wasDrawn), heldOut: event.held_out };
  return { moment: "start", given, trial };
}
