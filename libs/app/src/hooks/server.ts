import type { GateSettings } from "@afterloop/config";
import type { GateRule } from "@afterloop/redirects";
import { remoteKeeperOf } from "../remote/gate-rules.js";
import { Server } from "../remote/server.js";

export async function rulesFrom(
  url: string,
  settings: GateSettings,
  deadlineMs: number,
): Promise<GateRule[]> {
  const { data, project } = settings;
  const keeper = remoteKeeperOf(new Server(url, settings), { data, url });
  const began = Date.now();
  try {
    return await keeper.refresh(project, deadlineMs);
  } catch (error) {
    // Off the network, every call of the agent would wait out the deadline.
    if (Date.now() - began >= deadlineMs / 2) keeper.makeDo(project);
    throw error;
  }
}
