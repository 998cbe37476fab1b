/** Loads node:crypto on first use: it would add a tenth to the time of the gate, which needs none. */
export function digest(text: string, length: number): string {
  return process.getBuiltinModule("node:crypto").hash("sha256", text).slice(0, length);
}
