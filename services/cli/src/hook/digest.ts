// In the hooks' bundle this takes the place of the events' digest. They need one or two, and loading
// node:crypto would add a seventh to their time.
import { sha256 } from "@noble/hashes/sha2.js";

export function digest(text: string, length: number): string {
  return Buffer.from(sha256(Buffer.from(text)))
    .toString("hex")
    .slice(0, length);
}
