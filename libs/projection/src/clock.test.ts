import { DAY_MS } from "@afterloop/events";
import { expect, it } from "vitest";
import { defineProjection, key } from "./contract.js";
import { scenario } from "./testing/index.js";

const START = Date.parse("2025-01-01T00:00:00Z");
const dayOf = (time) => Math.round((time - START) / DAY_MS);

/** Shows the clock, and the day of each call for as long as its entry lives: 30 days. */
const calls = defineProjection({
  name: "calls",
  version: [1],
  settings: null,
  topic: "tools",
  handles: ["tool.succeeded"],
  views: ["calls"],
  apply(state, { session, time }) {
    const count = state.get("count") ?? 0;
    state.set(key("call", count), `${session}@${dayOf(time)}`, 30 * DAY_MS);
    state.set("count", count + 1);
    state.set("clock", state.clock);
    state.touch("calls");
  },
  render: (state) =>
    state.get("count") && {
      schema_version: 1,
      clock: state.get("clock") ? dayOf(state.get("clock")) : null,
      calls: Array.from({ length: state.get("count") }, (_, at) => state.get(key("call", at)) ?? []).flat(),
    },
});

/** `a@3` is a call of session a on day 3, written then. `a@3/9` was written on day 9. */
async function fold(log) {
  const story = scenario(calls);
  for (const call of log.split(" ")) {
    const [session, day, written = day] = call.split(/[@/]/);
    const time = START + day * DAY_MS;
    story.at(START + written * DAY_MS).given([{ type: "tool.succeeded", session, tool: "Read", time }]);
  }
  const view = (await story.run()).view("calls");
  return [view.clock, view.calls.join(" ")];
}

it.for([
  ["one session far ahead moves nothing", "a@0 b@0 x@400 x@400", 0, "a@0 b@0 x@400 x@400"],
  ["the next event dates it anew", "a@0 b@0 x@400 x@400 c@2", 2, "a@0 b@0 x@2 x@2 c@2"],
  ["so does one of the same session", "a@0 b@0 b@400 b@0", 0, "a@0 b@0 b@0 b@0"],
  ["it may write in turn with others", "a@0 b@0 x@400 b@0 x@400 b@0", 0, "a@0 b@0 x@0 b@0 x@0 b@0"],
  ["old events that it sends prove nothing", "a@0 b@0 c@0/400 x@400 d@0/400", 0, "a@0 b@0 c@0 x@400 d@0"],
  ["nor does a later copy of its own", "a@0 b@0 x@400 x@400/402", 0, "a@0 b@0 x@400 x@400"],
  ["two wrong sessions are undone by two right", "a@0 b@0 x@400 y@400 c@1 d@1", 1, "a@0 b@0 x@1 y@1 c@1 d@1"],
  ["and so are two wrong clocks", "a@0 b@0 x@400 y@800 c@1 d@1", 1, "a@0 b@0 x@1 y@1 c@1 d@1"],
  ["a project's first event may be wrong", "x@400 a@0 b@0", 0, "x@0 a@0 b@0"],
  ["or its second", "a@0 x@400 a@0", 0, "a@0 x@0 a@0"],
  ["a few days ahead keeps its date", "a@0 b@0 x@3 c@0", 0, "a@0 b@0 x@3 c@0"],
  ["a time hours after its writing moves nothing", "a@0 b@0 x@0.9/0 y@0.9/0", 0, "a@0 b@0 x@1 y@1"],
  ["a clock far behind moves nothing", "a@0 b@0 x@-400 y@-400 c@0", 0, "a@0 b@0 x@-400 y@-400 c@0"],
  ["nor does it undo a true pause", "a@0 b@0 c@20 x@-400 d@20", 20, "a@0 b@0 c@20 x@-400 d@20"],
  ["nor a project's first session", "a@0 x@-400 x@-400 b@0 c@0", 0, "a@0 b@0 c@0"],
  ["a pause counts from the second session on", "a@0 b@0 c@400 d@400", 400, "c@400 d@400"],
  ["or once it has lasted a day", "a@0 a@400 a@401 a@402", 401, "a@400 a@401 a@402"],
  ["an import counts at once, in any order", "a@50/400 b@0/400 c@100/400", 100, "c@100"],
  ["and so does the first session after it", "a@0/400 b@400", 400, "b@400"],
])("%s", async ([, log, clock, left]) => {
  expect(await fold(log)).toEqual([clock, left]);
});

it("a jump stands after 500 events, so that what is kept to undo it is bounded", async () => {
  const call = (session) => ({ type: "tool.succeeded", session, tool: "Read" });
  const story = scenario(calls)
    .at(START)
    .given([call("a"), call("b")]);
  story.at(START + 400 * DAY_MS).given(Array.from({ length: 501 }, () => call("x")));
  const { view } = await story.at(START).when(call("c")).run();
  expect([view("calls").clock, ...new Set(view("calls").calls)]).toEqual([0, "a@0", "b@0", "x@400", "c@0"]);
});
