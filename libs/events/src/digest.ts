import { hash } from "node:crypto";

export function digest(text: string, length: number): string {
  return hash("sha256", text).slice(0, length);
}
