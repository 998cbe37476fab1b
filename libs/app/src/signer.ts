import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject, sign } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Signer } from "@afterloop/descriptors";
import { AfterloopError, memoized, messageOf } from "@afterloop/events";
import { readOrCreatePrivate } from "./private-file.js";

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
        const { secret, key } = keysIn(readOrCreatePrivate(file, makeKey));
        return { key, signature: sign(null, Buffer.from(payload), secret).toString("hex") };
      } catch (error) {
        throw new AfterloopError("CANNOT_WRITE", `cannot use the signing key ${file}: ${messageOf(error)}`);
      }
    },
  };
}

function makeKey(): string | Buffer {
  return generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
}
