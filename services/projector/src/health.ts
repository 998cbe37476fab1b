import type { Backend } from "@afterloop/client/internal";
import { messageOf } from "@afterloop/events";
import { type Projection, type ProjectionStatus, statusOf, withDeadline } from "@afterloop/projection";

const CHECK_TIMEOUT_MS = 5000;

export interface Health {
  ok: boolean;
  services: { name: string; ok: boolean; problem?: string }[];
  /** Empty unless the log and the store both answer. */
  projections: ProjectionStatus[];
}

export async function checkHealth(backend: Backend, projections: Projection[]): Promise<Health> {
  const ports = await backend.ports();
  const { log, store } = ports;
  const services = await Promise.all(
    backend.kind === "embedded"
      ? [check("sqlite", log.inspect())]
      : [
          check("kafka", log.extents("pipeline")),
          check("registry", log.codec.register("run.finished")),
          check("redis", store.view(backend.settings.project, "findings")),
        ],
  );
  const readable = services.every(({ name, ok }) => ok || name === "registry");
  return {
    ok: services.every(({ ok }) => ok),
    services,
    projections: readable
      ? await Promise.all(projections.map((projection) => statusOf(projection, ports)))
      : [],
  };
}

async function check(name: string, probe: Promise<unknown>): Promise<Health["services"][number]> {
  try {
    await withDeadline(probe, CHECK_TIMEOUT_MS, () => {
      throw new Error(`no answer within ${CHECK_TIMEOUT_MS} ms`);
    });
    return { name, ok: true };
  } catch (error) {
    return { name, ok: false, problem: messageOf(error) };
  }
}
