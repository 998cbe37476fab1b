import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { generateText, simulateReadableStream, stepCountIs, streamText, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { scriptedModel } from "../examples/typescript/scripted-model.js";
import { tierRouting } from "../libs/client/src/ai.js";
import { afterloop, deployment, json, loopOf, redisOf, serve, start } from "./support/harness.js";

const HARD =
  "Analyze the race condition in our distributed cart and design a fix. First compare the trade-offs, then write a thorough plan for the migration that the whole team can follow next week.";
const FOLLOW_UPS =
  `so do it now|figure out a way to update the doc|yes|go ahead|and the tests?|try again|that broke it|fix it|same for the other one|sure
  |why?|ok then do it|revert that|now push|keep going|what about errors|no, the first one|do the rest|make it shorter|run it|hm, odd|next|add a test|thanks, now ship it|finish up`.split(
    /\s*\|/,
  );

describe("a routed session", () => {
  it("keeps 25 short follow-ups off low, and sends thanks and trivia there, though no consumer runs", async (context) => {
    const { loop } = await loopOf(deployment(context));
    const tier = async (text, session = "s") => (await loop.route(text, { session })).tier;
    await tier("look at the billing doc");
    await tier("it is out of date");
    expect(FOLLOW_UPS).toHaveLength(25);
    for (const text of FOLLOW_UPS) expect(await tier(text), text).toBe("balanced");
    expect([await tier("thanks"), await tier("what is the capital of France?", "other")]).toEqual([
      "low",
      "low",
    ]);
  });

  it("lets an inherited high fade, and resets when the context is cleared", async (context) => {
    const { loop } = await loopOf(deployment(context, "embedded"));
    const session = { session: 7 };
    const tiers = [];
    for (const text of [HARD, "a", "b", "c", "d", HARD]) tiers.push((await loop.route(text, session)).tier);
    expect(tiers).toEqual(["high", "high", "high", "high", "balanced", "high"]);
    loop.contextCleared(session);
    expect((await loop.route("a", session)).tier).toBe("low");
    loop.subagentStarted({ ...session, subagent: "x" });
    expect((await loop.route("b", session)).rule).toBe("active-subagent-floor");
  });

  it("is shared by processes through Redis, where it expires, and logs no text", async (context) => {
    const env = deployment(context);
    await serve(env, ["--only", "tiers"]);
    await json(env, ["route", HARD, "--session", "s"]);
    const [redis, key] = [redisOf(env), `${env.AFTERLOOP_NAMESPACE}:{acme/api}:tiers:s`];
    await expect.poll(() => redis.pttl(key)).toBeGreaterThan(0);
    expect(await redis.get(key)).not.toContain("cart");
    expect(await json(env, ["route", "do it", "--session", "s"])).toMatchObject({
      tier: "high",
      intrinsic_tier: "low",
      rule: "inherited-tier",
    });

    const down = await afterloop({ ...env, AFTERLOOP_REDIS_URL: "redis://127.0.0.1:1" }, [
      "route",
      "do it",
      "--session",
      "s",
    ]);
    expect(down).toMatchObject({
      code: 0,
      stdout: "low (score-band)\n",
      stderr: expect.stringContaining("tiers.unavailable"),
    });
  });

  it("follows the settings file as it changes, and keeps the last good one", async (context) => {
    const env = deployment(context, "embedded");
    const config = join(env.AFTERLOOP_DATA, "afterloop.yaml");
    writeFileSync(config, "tiers: { thread_floor: false, low_signals: [what is] }");
    const { loop, logs } = await loopOf({ ...env, AFTERLOOP_CONFIG: config });
    expect((await loop.route("hm", { session: "chat" })).toolCall({ name: "search_docs" })).toBe("low");
    expect((await loop.route("and?", { session: "chat" })).rule).toBe("inherited-tier");
    for (const text of ["tiers: { low_ceiling: -99 }", "tiers: ["]) {
      writeFileSync(config, text);
      expect((await loop.route("hm", { session: text })).tier).toBe("balanced");
    }
    expect(logs).toEqual([
      expect.stringContaining("research questions"),
      expect.stringContaining("last good"),
    ]);
  });
});

describe("the AI SDK's loop", () => {
  const acting = (execute) => tool({ inputSchema: z.object({}), execute });
  const tools = {
    write_file: acting(async () => "ok"),
    read_file: acting(async () => "ok"),
    get_broken: acting(() => Promise.reject(new Error("no"))),
  };

  it.for([
    [["read_file", "write_file"], undefined, "balanced"],
    [["get_broken", "get_broken"], undefined, "balanced"],
    [["read_file", "get_broken", "read_file"], undefined, "low"],
    [["write_file", "get_broken", "get_broken"], "low", "low"],
  ])("after %j, pinned to %s, finishes on %s", async ([calls, pin, tier], context) => {
    const { loop, logs } = await loopOf(deployment(context, "embedded"));
    const turn = await loop.route("fix it", { session: "s", pin });
    const models = {
      low: scriptedModel("low", calls),
      balanced: scriptedModel("balanced"),
      high: scriptedModel("high"),
    };
    const { text } = await generateText({
      ...tierRouting(turn, models),
      tools,
      prompt: "fix it",
      stopWhen: stepCountIs(9),
    });
    expect([text, turn.tier]).toEqual([`finished on ${tier}`, tier]);
    expect(logs).toEqual(
      tier === "low" ? [] : [expect.stringMatching(/^Tier escalated Low→Balanced mid-turn: \w/)],
    );
  });

  it("runs in the example, through the built entry point", async (context) => {
    const env = deployment(context, "embedded");
    const { stdout } = await start("node_modules/.bin/tsx", ["examples/typescript/routing.ts"], {
      env,
      cwd: ".",
    }).ended;
    expect(stdout).toBe("finished on claude-sonnet-4-5\n");
    // Each call takes 2,000 tokens and gives 100. A million cost $1 and $5, $3 and $15, and on high $5 and $25.
    expect(await json(env, ["tiers"])).toMatchObject({
      ...{
        turns: 1,
        escalations: 1,
        tiers: { low: { turns: 0, spend_usd: 0.0025 }, balanced: { turns: 1 } },
      },
      ...{ spend_usd: 0.01, always_high_usd: 0.025, saving_usd: 0.015 },
    });
  });

  it("reports a stream's tokens, and leaves the caller's callbacks alone", async (context) => {
    const env = deployment(context, "embedded");
    const { loop } = await loopOf(env);
    const usage = { inputTokens: { total: 70, cacheRead: 50 }, outputTokens: { total: 3 } };
    const chunks = [{ type: "finish", finishReason: { unified: "stop" }, usage }];
    const low = new MockLanguageModelV3({
      modelId: "small",
      doStream: async () => ({ stream: simulateReadableStream({ chunks }) }),
    });
    const routing = tierRouting(await loop.route("hm", { session: "s" }), {
      low,
      balanced: low,
      high: "large",
    });
    const onFinish = vi.fn();
    await streamText({ onFinish, ...routing, prompt: "hm" }).consumeStream();
    await loop.close();
    expect(onFinish).toHaveBeenCalledOnce();
    expect((await json(env, ["events", "--type", "turn.finished"])).events).toMatchObject([
      {
        model: "small",
        high_model: "large",
        tier: "low",
        input_tokens: 70,
        cached_tokens: 50,
        output_tokens: 3,
        outcome: "stop",
      },
    ]);
  });
});
