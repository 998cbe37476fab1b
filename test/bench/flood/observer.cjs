// Loaded into `serve` with --require. At each message it reports the server's routes, and its memory.
const { subscribe } = require("node:diagnostics_channel");
const { isMainThread } = require("node:worker_threads");

if (isMainThread) {
  const routes = [];
  subscribe("fastify.initialization", ({ fastify }) =>
    fastify.addHook("onRoute", ({ method, url }) => void routes.push({ method, url })),
  );

  /** The peak since the last report. */
  let heapMb = 0;
  setInterval(() => {
    heapMb = Math.max(heapMb, process.memoryUsage().heapUsed / 2 ** 20);
  }, 100).unref();

  process.on("message", () => {
    process.send({ routes, heapMb, residentMb: process.resourceUsage().maxRSS / 1024 });
    heapMb = 0;
  });
}
