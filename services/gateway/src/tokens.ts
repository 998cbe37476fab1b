import { randomBytes } from "node:crypto";
import {
  type Caller,
  type LocalApp,
  leaveLocalToken,
  ownToken,
  randomToken,
  type Settings,
  tokenHolders,
} from "@afterloop/app";
import { digest, messageOf } from "@afterloop/events";
import { HttpError } from "./http-error.js";

const LINK_LIFETIME_MS = 3_600_000;

/**
 * The tokens that open this server: those in its settings, or else its user's. The user has two, the installation's
 * own and a temporary one. Browsers and local programs are given only the temporary one, which ends with this process.
 */
export class Tokens {
  readonly #app: LocalApp;
  readonly #temporary = randomToken();
  #known: { settings: Settings; holderOf: (token: string) => Caller | undefined };
  #link: { codeDigest: string; expires: number } | undefined;

  constructor(app: LocalApp) {
    this.#app = app;
    this.#known = this.#read(app.settings);
  }

  get areConfigured(): boolean {
    return hasTokens(this.#app.settings);
  }

  /** Throws a 401 unless the token is in force. */
  callerOf(token: string): Caller {
    const { settings } = this.#app;
    if (this.#known.settings !== settings) this.#known = this.#read(settings);
    const caller = this.#known.holderOf(token);
    if (!caller) {
      const problem = token
        ? "this server knows no such token"
        : "send a token as Authorization: Bearer <token>";
      const remedy = this.areConfigured ? "" : "; `afterloop token show` prints this server's";
      throw new HttpError(401, problem + remedy);
    }
    if (caller.expires !== undefined && caller.expires <= Date.now())
      throw new HttpError(401, `this token expired at ${new Date(caller.expires).toISOString()}`);
    return caller;
  }

  /**
   * A link is left in terminals, logs and browser histories, so it holds no token but a code that works once.
   * That is in the fragment, which a browser puts in no request line or Referer.
   */
  signInLink(url: string): string {
    const code = randomBytes(16).toString("hex");
    this.#link = { codeDigest: digest(code, 64), expires: Date.now() + LINK_LIFETIME_MS };
    return `${url}/#code=${code}`;
  }

  /** The token that the link's code stands for. Throws a 401. */
  redeem(code: string): string {
    if (this.#link?.codeDigest !== digest(code, 64) || this.#link.expires <= Date.now())
      throw new HttpError(401, "this link has been used, or is too old");
    this.#link = undefined;
    return this.#temporary;
  }

  /** Lets the user's other programs in. Gives the function that ends that. */
  shareLocally(url: string): (() => void) | undefined {
    return this.#orWarn(() => leaveLocalToken(this.#app.settings.userFolder, url, this.#temporary));
  }

  #read(settings: Settings) {
    const usersTokens = hasTokens(settings) ? [] : [this.#temporary, this.#orWarn(ownToken) ?? []].flat();
    return { settings, holderOf: tokenHolders(settings, usersTokens) };
  }

  /** With a home folder that cannot be written, the link still works. */
  #orWarn<Result>(work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      this.#app.logger.warn(
        { reason: messageOf(error) },
        "cannot keep a token in the user's settings folder; set AFTERLOOP_TOKEN",
      );
      return undefined;
    }
  }
}

function hasTokens({ token, tokens }: Settings): boolean {
  return token !== undefined || tokens.length > 0;
}
