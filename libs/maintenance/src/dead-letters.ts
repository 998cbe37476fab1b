import type { Backend } from "@afterloop/app";
import { allProjections, asServed, type OnProgress, rebuild } from "@afterloop/app";
import { closeDeadLetters, type DeadLetter, retryDeadLetters } from "@afterloop/projection";

export async function discardLetters(backend: Backend, letters: DeadLetter[]): Promise<void> {
  await closeDeadLetters((await backend.ports()).log, letters);
}

/** Resolves to how many were recovered. */
export async function retryLetters(
  backend: Backend,
  letters: DeadLetter[],
  onProgress?: OnProgress,
): Promise<number> {
  const ports = await backend.ports();
  const recovered = await retryDeadLetters(ports.log, letters);
  // A record whose schema has appeared was folded as unreadable and would now be read. A whole rebuild agrees on one.
  const topics = recovered.filter(({ reason }) => reason === "unknown_schema").map(({ topic }) => topic);
  const affected = allProjections(backend.settings).filter(({ topic }) => topics.includes(topic));
  await rebuild(backend, backend.store.sharesViews ? await asServed(affected, ports) : affected, onProgress);
  return recovered.length;
}
