import { randomUUID } from "node:crypto";
import { type EventInput, messageOf, parseLive, storedName } from "@afterloop/events";
import type { Projection } from "@afterloop/projection";
import {
  chooseTier,
  contextOf,
  historyView,
  parseHistory,
  startTurn,
  type Turn,
  type TurnEvent,
  withEvent,
} from "@afterloop/tiers";
import { LRUCache } from "lru-cache";
import type { Loop, RouteOptions } from "./api.js";
import type { Backend } from "./backend.js";
import { liveTiers } from "./live-tiers.js";
import type { Publisher } from "./publisher.js";
import type { Views } from "./views.js";

const REMEMBERED_SESSIONS = 10_000;
const REMEMBERED_EVENTS = 16;

type Router = Pick<Loop, "route" | "subagentStarted" | "subagentFinished" | "contextCleared">;

export function createRouter(
  backend: Backend,
  views: Views,
  publisher: Publisher,
  projection: Projection,
): (project: string) => Router {
  const { logger, settings } = backend;
  const currentSettings = liveTiers(backend);
  /** This client's latest events, which the shared view may not hold yet. */
  const own = new LRUCache<string, TurnEvent[]>({ max: REMEMBERED_SESSIONS });
  let sequence = 0;

  /** Events of one millisecond are ordered by id, so ids grow. */
  const nextId = (): string =>
    `${Date.now().toString(36)}-${(sequence++).toString(36).padStart(7, "0")}-${randomUUID().slice(0, 8)}`;

  function parse(input: EventInput): TurnEvent | undefined {
    try {
      return parseLive(
        { id: nextId(), ...input },
        { project: settings.project, now: Date.now() },
      ) as TurnEvent;
    } catch (error) {
      logger.warn({ reason: messageOf(error) }, "the tier history misses an event");
      return undefined;
    }
  }

  function record(input: EventInput): void {
    const event = parse(input);
    if (!event) return;
    const slot = `${event.project}}${event.session}`;
    own.set(slot, [...(own.get(slot) ?? []), event].slice(-REMEMBERED_EVENTS));
    publisher.journal(event, { matters: true });
  }

  async function route(
    project: string,
    text: string,
    { session, origin, pin, now }: RouteOptions,
  ): Promise<Turn> {
    const tiers = currentSettings();
    const stored = storedName.safeParse(session).data;
    const shared = stored
      ? await views.read({
          feature: "tiers",
          project,
          projection,
          view: historyView(stored),
          parse: parseHistory,
        })
      : undefined;
    const history = (own.get(`${project}}${stored}`) ?? []).reduce(withEvent, shared);
    const clock = (): number => new Date(now ?? Date.now()).getTime();
    const choice = chooseTier(String(text), { ...contextOf(history, clock(), tiers), origin, pin }, tiers);

    const id = nextId();
    const { tier, intrinsicTier: intrinsic_tier, rule } = choice;
    record({
      project,
      type: "turn.routed",
      id,
      time: clock(),
      session,
      turn: id,
      tier,
      intrinsic_tier,
      rule,
    });
    return startTurn(id, choice, tiers, (reason, escalated) => {
      if (escalated)
        logger.info({ session: stored, turn: id }, `Tier escalated Low→Balanced mid-turn: ${reason}`);
      record({ project, type: "turn.escalated", time: clock(), session, turn: id, tier: "balanced", reason });
    });
  }

  return (project) => ({
    route: (text, options) => route(project, text, options),
    subagentStarted: ({ session, subagent }) =>
      record({ project, type: "subagent.started", session, subagent }),
    subagentFinished: ({ session, subagent }) =>
      record({ project, type: "subagent.finished", session, subagent }),
    contextCleared: ({ session }) => record({ project, type: "context.cleared", session }),
  });
}
