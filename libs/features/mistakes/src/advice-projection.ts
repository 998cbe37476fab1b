import {
  ADVICE_VIEW,
  byPrecedence,
  DECISIONS,
  type Decision,
  decision,
  isAuthentic,
  readDelivery,
} from "@afterloop/advice";
import { DAY_MS } from "@afterloop/events";
import { defineProjection, key, type Projection } from "@afterloop/projection";

const MAX_DECISIONS_OF_A_KEY = 1000;
const MAX_KEYS = 50;
const MAX_ADVISED = 200;
const ADVISED_MS = 2 * DAY_MS;

const DECIDED = key<Decision[]>("decided");

export interface AdvisedView {
  schema_version: 1;
  mistakes: string[];
}

/** Lists the mistakes whose sentence a session has been given after a failure, or kept from. */
export function advisedView(session: string): string {
  return key("advised", session);
}

/** Apart from the grouping, so that advice never waits for that to be rebuilt. */
export function adviceProjection(): Projection {
  return defineProjection({
    name: "advice",
    version: [2],
    settings: null,
    isUrgent: true,
    topic: "tools",
    handles: [...DECISIONS, "advice.given"],
    views: [ADVICE_VIEW],
    entryViews: { kind: "advised", ttlMs: () => ADVISED_MS },
    apply(state, event) {
      if (event.type === "advice.given") {
        if (readDelivery(event).moment !== "failure") return;
        const slot = key<string[]>(advisedView(event.session));
        state.set(
          slot,
          [...new Set([...(state.get(slot) ?? []), event.mistake])].slice(-MAX_ADVISED),
          ADVISED_MS,
        );
        state.touch(slot);
        return;
      }
      // It cannot know whom a reader trusts, so it keeps each key's word. No key can displace another's.
      const fresh = decision.parse(event);
      if (!isAuthentic(event.project, fresh)) return;
      const all = state.get(DECIDED) ?? [];
      const own = all.filter((one) => one.key === fresh.key);
      const earlier = own.find(({ mistake }) => mistake === fresh.mistake);
      const hasRoom = own[0]
        ? own.length < MAX_DECISIONS_OF_A_KEY
        : new Set(all.map((one) => one.key)).size < MAX_KEYS;
      if (earlier ? byPrecedence(earlier, fresh) >= 0 : !hasRoom) return;
      state.set(DECIDED, [...all.filter((one) => one !== earlier), fresh].sort(byPrecedence));
      state.touch(ADVICE_VIEW);
    },
    render(state, view) {
      const found =
        view === ADVICE_VIEW ? { decisions: state.get(DECIDED) } : { mistakes: state.get(key(view)) };
      return (found.decisions ?? found.mistakes) ? { schema_version: 1, ...found } : undefined;
    },
  });
}
