import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject, sign } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Signer } from "@afterloop/descriptors";
import { AfterloopError, memoized, messageOf } from "@afterloop/events";

const keysIn = memoized((pem): { secret: KeyObject; key: string } => {
  const secret = createPrivateKey(pem);
  if (secret.asymmetricKeyType !== "ed25519") throw new Error("it is no Ed25519 key");
  const { x = "" } = createPublicKey(secret).export({ format: "jwk" });
  return { secret, key: `ed25519:${Buffer.from(x, "base64url").toString("hex")}` };
});

/** With the key in this file, which the first signature makes. Without `maySign`, it only names the key. */
export function signerOf(file: string, { maySign = false } = {}): Signer {
  return {
    publicKey() {
      try {
        return keysIn(readFileSync(file, "utf8")).key;
      } catch {
        return undefined;
      }
    },
    sign(payload) {
      if (!maySign) throw new AfterloopError("FORBIDDEN", "only an operation that decides can sign");
      try {
        if (!existsSync(file)) makeKey(file);
        const { secret, key } = keysIn(readFileSync(file, "utf8"));
        return { key, signature: sign(null, Buffer.from(payload), secret).toString("hex") };
      } catch (error) {
        throw new AfterloopError("CANNOT_WRITE", `cannot use the signing key ${file}: ${messageOf(error)}`);
      }
    },
  };
}

/** Of two processes that make one at once, both go on with the first's. */
function makeKey(file: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const draft = `${file}.${process.pid}`;
  const pem = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
  writeFileSync(draft, pem, { mode: 0o600, flush: true });
  try {
    linkSync(draft, file);
  } catch (error) {
    if (!existsSync(file)) throw error;
  } finally {
    rmSync(draft);
  }
}
