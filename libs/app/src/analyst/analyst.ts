import { digest, messageOf, parseLive } from "@afterloop/events";
import { digestOfFindings, getRetro, type RetroItem } from "@afterloop/retro";
import { LRUCache } from "lru-cache";
import type { App } from "../app.js";
import { type Answer, analyse } from "./analysis.js";
import { endpointOf } from "./endpoint.js";
import type { Endpoint } from "./model.js";

const CACHED_ANSWERS = 256;
const REMEMBERED_ITEMS = 100_000;
const MAX_TRIES = 3;

/** Publishes one analysis for each set of findings on an item. Its id is the same in every analyst, so the first counts. */
export class Analyst {
  readonly counters = { analyzed: 0, failed: 0, cache_hits: 0, cache_misses: 0, skipped_empty: 0 };
  readonly #app: App;
  readonly #answers = new LRUCache<string, Answer>({ max: CACHED_ANSWERS });
  readonly #tries = new LRUCache<string, { count: number; notBefore: number }>({ max: REMEMBERED_ITEMS });

  constructor(app: App) {
    this.#app = app;
  }

  /** Resolves to when a failed item of this project is next due. A project for which the analyst is off has none. */
  async review(project: string, signal?: AbortSignal): Promise<number> {
    let due = Number.POSITIVE_INFINITY;
    const { retro } = this.#app.sections(project);
    const endpoint = endpointOf(retro);
    if (typeof endpoint === "string") return due;
    for (const item of (await this.#app.call(getRetro, { project })).items) {
      const findings = digestOfFindings(item.findings);
      if (signal?.aborted || item.analysis?.findings === findings) continue;
      const id = `retro-${digest(JSON.stringify([project, item.item, findings]), 24)}`;
      let tries = this.#tries.get(id) ?? { count: 0, notBefore: 0 };
      if (tries.notBefore <= Date.now()) {
        const done = await this.#attempt({ project, item, id }, endpoint, signal);
        const pause = retro.analyst.retry_after_ms * 4 ** tries.count;
        const count = tries.count + 1;
        tries = {
          count,
          notBefore: done || count === MAX_TRIES ? Number.POSITIVE_INFINITY : Date.now() + pause,
        };
        this.#tries.set(id, tries);
      }
      due = Math.min(due, tries.notBefore);
    }
    return due;
  }

  async #attempt(
    { project, item, id }: { project: string; item: RetroItem; id: string },
    endpoint: Endpoint,
    signal?: AbortSignal,
  ): Promise<boolean> {
    if (item.findings.length === 0) {
      this.counters.skipped_empty++;
      return true;
    }
    const findings = digestOfFindings(item.findings);
    const { model } = endpoint;
    // An answer may quote its item's title, so projects do not share one.
    const cacheKey = JSON.stringify([project, model, findings]);
    let answer = this.#answers.get(cacheKey);
    this.counters[answer ? "cache_hits" : "cache_misses"]++;
    try {
      answer ??= await analyse(endpoint, item, signal);
    } catch (error) {
      this.counters.failed++;
      this.#app.logger.warn({ project, item: item.item, reason: messageOf(error) }, "retro analysis failed");
      return false;
    }
    this.#answers.set(cacheKey, answer);
    const pr = (item.prs.find(({ state }) => state === "merged") ?? item.prs[0])?.pr;
    const event = parseLive(
      { ...answer, type: "retro.analyzed", id, item: item.item, pr, model, findings },
      { project, now: Date.now() },
    );
    await this.#app.append([event]);
    this.counters.analyzed++;
    return true;
  }
}
