// The gate loads this file too, so it imports no schema.
import { type GateRule, plainRules } from "@afterloop/redirects";
import { SnapshotKeeper } from "../snapshot/keeper.js";
import type { Server } from "./server.js";

const TIMEOUT_MS = 5000;

/** Keeps the gate's snapshots in step with a server. */
export function remoteKeeperOf(server: Server, deployment: { data: string; url: string }): SnapshotKeeper {
  return new SnapshotKeeper(deployment, async (project) => {
    const path = `/v1/gate?${new URLSearchParams({ project })}`;
    const { body, isFallback } = await server.ask({ method: "GET", path, timeoutMs: TIMEOUT_MS });
    if (isFallback) throw new Error("the server cannot read its store");
    return plainRules(body.rules as GateRule[]);
  });
}
