import { once } from "node:events";
import { parseArgs } from "node:util";
import { startLocalServers } from "./local.js";
import { ServerUnavailable } from "./tools.js";

const { values } = parseArgs({ options: { keep: { type: "string" } } });
const interrupted = Promise.race(["SIGINT", "SIGTERM", "SIGHUP"].map((signal) => once(process, signal)));

try {
  const servers = await startLocalServers({ folder: values.keep });
  console.error(
    "Kafka, the schema registry and Redis are up. Paste these into another shell; Ctrl-C stops them.",
  );
  for (const [name, value] of Object.entries(servers.env)) console.log(`export ${name}=${value}`);
  await interrupted;
  await servers.stop();
} catch (error) {
  if (!(error instanceof ServerUnavailable)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
