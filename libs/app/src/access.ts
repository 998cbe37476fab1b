import { randomBytes } from "node:crypto";
import { userInfo } from "node:os";
import { type CoreSettings, combine, SCOPES, type TokenEntry, tokenEntry } from "@afterloop/config";
import { AfterloopError, digest, matchesProject } from "@afterloop/events";

export type Scope = (typeof SCOPES)[number];

/** Who asks, and what they may do. */
export interface Caller {
  name: string;
  scopes: readonly Scope[];
  /** Patterns. */
  projects: readonly string[];
}

/** Whoever has the log itself, or the gateway's own token, has every right. */
export function owner(name: string): Caller {
  return { name, scopes: SCOPES, projects: ["*"] };
}

/** A container's user may have no name. */
export function userName(): string {
  try {
    return userInfo().username;
  } catch {
    return "unknown";
  }
}

export function covers({ projects }: Caller, project: string): boolean {
  return projects.some((pattern) => matchesProject(pattern, project));
}

/** Only such a caller may learn of the deployment as a whole, or of records that belong to no known project. */
export function coversAll({ projects }: Caller): boolean {
  return projects.includes("*");
}

/** Throws FORBIDDEN. The answer is the same whether or not the project exists. */
export function demand(caller: Caller, scope: Scope, project?: string): void {
  if (!caller.scopes.includes(scope))
    throw new AfterloopError("FORBIDDEN", `this token lacks the scope ${scope}`);
  if (project !== undefined && !covers(caller, project))
    throw new AfterloopError("FORBIDDEN", `this token is only for ${caller.projects.join(", ")}`);
}

const digestOf = (token: string): string => `sha256:${digest(token, 64)}`;

/** The token is 256 random bits, so a plain digest of it is safe to commit. Throws INVALID_SETTINGS. */
export function createToken(wanted: { name?: string; scopes: string[]; projects?: string[] }): {
  token: string;
  settings: TokenEntry;
} {
  const token = `afterloop_tk_${randomBytes(32).toString("base64url")}`;
  return {
    token,
    settings: combine([{ source: "the token", values: { ...wanted, digest: digestOf(token) } }], tokenEntry),
  };
}

/** Tells who holds a token. It compares digests, so its timing says nothing of a token. */
export function tokenHolders({
  token,
  tokens,
}: Pick<CoreSettings, "token" | "tokens">): (presented: string) => Caller | undefined {
  const holders = new Map<string, Caller>(
    tokens.map(({ name, digest, scopes, projects }) => [
      digest,
      { name: name ?? `token-${digest.slice("sha256:".length).slice(0, 8)}`, scopes, projects },
    ]),
  );
  if (token) holders.set(digestOf(token), owner("server-token"));
  return (presented) => holders.get(digestOf(presented));
}
