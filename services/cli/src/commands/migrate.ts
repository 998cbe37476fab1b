import { allProjections } from "@afterloop/client/internal";
import { loadSettings } from "@afterloop/config";
import { counted, TOPICS } from "@afterloop/events";
import { copyLog, type Log } from "@afterloop/projection";
import { catchUp } from "@afterloop/projector";
import { type Globals, settingsFor, withBackend } from "../context.js";
import { report, tell } from "../output.js";
import { Progress, withFoldProgress } from "../progress.js";
import { unspool } from "../unspool.js";
import { UsageError } from "../usage.js";

export function run(options: Globals & { to: string; partitions?: number }): Promise<number> {
  const { to: namespace, config } = options;
  const settings = settingsFor(options);
  const from = settings.streaming?.namespace;
  if (from === undefined)
    throw new UsageError(
      "migrate copies a Kafka namespace; to move an embedded log, use `dump` and `import`",
    );
  if (options.project)
    throw new UsageError("migrate copies every project; for one, use `dump --project` and `import`");

  return withBackend(settings, async (source) => {
    const { log } = await source.ports();
    const partitions = options.partitions ?? (await log.extents("pipeline")).length;
    const there = loadSettings({ flags: { config }, overrides: { namespace, kafka: { partitions } } });
    if (there.streaming?.namespace === from)
      throw new UsageError(`the log is already in ${from}; name a new namespace`);
    await unspool(source);
    return withBackend(there, async (target) => {
      const copy = (await target.ports()).log;
      await prepare(copy, namespace, partitions);
      const progress = new Progress();
      const copied = await copyLog(log, copy, ({ events }) =>
        progress.show(`Copying: ${counted(events, "event")}`),
      );
      progress.end();
      await withFoldProgress((onProgress) => catchUp(target, allProjections(there), { onProgress }));
      const letters = copied.dead_letters > 0 ? ` and ${counted(copied.dead_letters, "dead letter")}` : "";
      const summary = `Copied ${counted(copied.events, "event")}${letters} to ${namespace}, in ${counted(partitions, "partition")}.`;
      report(options, { namespace, partitions, ...copied }, summary);
      tell(
        `Set AFTERLOOP_NAMESPACE=${namespace} everywhere. Then run this again from ${from}, to copy what arrived meanwhile.`,
      );
      tell(`Only after that, delete the topics ${from}.* and the Redis keys ${from}:*.`);
      return 0;
    });
  });
}

async function prepare(log: Log, namespace: string, partitions: number): Promise<void> {
  await log.setUp();
  const topics = await Promise.all(TOPICS.map((topic) => log.extents(topic)));
  const other = topics.find(({ length }) => length !== partitions);
  if (other) throw new UsageError(`${namespace} already exists, with ${counted(other.length, "partition")}`);
  if (topics.flat().some(({ end }) => end > 0))
    tell(`${namespace} already holds events. Those that are copied again count once.`);
}
