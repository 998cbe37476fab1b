// An entry of its own, so that only `serve` and a backfill load Octokit.
export { MAX_PAYLOAD_BYTES } from "@afterloop/github";
export { backfill } from "./backfill.js";
export { LogReader } from "./log-reader.js";
export { receiveWebhook } from "./webhook.js";
