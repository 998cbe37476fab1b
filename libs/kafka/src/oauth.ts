import type { Credentials } from "./settings.js";

const TIMEOUT_MS = 10_000;
/** Of a token's life, after which it is replaced. */
const USED_SHARE = 0.5;

export const basic = (username = "", password = ""): string =>
  `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;

export interface TokenSource {
  get(): Promise<string>;
  /** For a token that a server has refused. */
  forget(): void;
}

/** Gives a fresh access token, by OAuth's client credentials grant (RFC 6749, section 4.4). */
export function tokenSource({
  token_url = "",
  username = "",
  password = "",
  scope,
}: Credentials): TokenSource {
  let token: Promise<string>;
  let goodUntil = 0;
  const ask = async (): Promise<string> => {
    const response = await fetch(token_url, {
      method: "POST",
      headers: { authorization: basic(encodeURIComponent(username), encodeURIComponent(password)) },
      body: new URLSearchParams({ grant_type: "client_credentials", ...(scope && { scope }) }),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const answer = (await response.json().catch(() => ({}))) as {
      access_token?: string;
      expires_in?: number;
    };
    if (!answer?.access_token) throw new Error(`status ${response.status}`);
    goodUntil = Date.now() + USED_SHARE * 1000 * (answer.expires_in ?? 60);
    return answer.access_token;
  };
  return {
    get() {
      if (Date.now() < goodUntil) return token;
      goodUntil = Date.now() + TIMEOUT_MS;
      token = ask().catch((error) => {
        goodUntil = 0;
        throw new Error(`${new URL(token_url).host} gave no OAuth token: ${(error.cause ?? error).message}`);
      });
      return token;
    },
    forget() {
      goodUntil = 0;
    },
  };
}
