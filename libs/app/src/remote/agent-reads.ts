import type { Context, Operation } from "@afterloop/descriptors";
import { AfterloopError, type EventInput, scrub } from "@afterloop/events";
import { excerptOf } from "@afterloop/failures";
import { deliver, getLessons, viewForStage } from "@afterloop/lessons";
import { withDeadline } from "@afterloop/projection";
import { check, getGateRules, judge, plainRules } from "@afterloop/redirects";
import { LRUCache } from "lru-cache";
import type { z } from "zod";
import type { App, Target } from "../app.js";
import { advise } from "../operations/advise.js";
import { route } from "../operations/route.js";
import { Outages } from "../outages.js";
import type { Message, Routed } from "../router.js";
import { sectionsOf } from "../settings/settings.js";
import { signerOf } from "../signer.js";
import { ask } from "./ask.js";
import type { Answer, Server } from "./server.js";

const REMEMBERED_ANSWERS = 1000;
const SENT_LENGTH = 4000;

type Aimed<Input> = Input & Target & { project: string };
type InputOf<Of extends { input: z.ZodType }> = Aimed<z.output<Of["input"]>>;

/** An agent's reads from a server: within a deadline, and without ever rejecting. */
export class AgentReads {
  readonly #app: App;
  readonly #server: Server;
  readonly #patienceMs: number;
  readonly #outages: Outages;
  readonly #lastGood = new LRUCache<string, object>({ max: REMEMBERED_ANSWERS });

  constructor(app: App, server: Server, patienceMs: number) {
    this.#app = app;
    this.#server = server;
    this.#patienceMs = patienceMs;
    this.#outages = new Outages(app.logger);
  }

  call(operation: Operation<unknown>, input: Aimed<unknown>): Promise<unknown> {
    void this.#app.compareSettings(input.project);
    if (operation === getLessons) return this.#lessons(input as InputOf<typeof getLessons>);
    if (operation === check) return this.#check(input as InputOf<typeof check>);
    if (operation === route) return this.#route(input as Aimed<Message>);
    if (operation === advise) return this.#advise(input as InputOf<typeof advise>);
    return this.#read(operation, input).then(
      (output) => output ?? operation.run(input, this.#withoutViews(input)),
    );
  }

  /** A read that has missed its deadline goes on, to leave a connection and an answer for the next. */
  ask(operation: Operation<unknown>, input: object): Promise<Answer> {
    return ask(
      this.#server,
      operation,
      input,
      Math.max(this.#patienceMs, this.#app.settings.publishTimeoutMs),
    );
  }

  /** The holdout and the journal are this side's: only it knows whether the answer came in time. */
  async #lessons({ project, now, max_tokens, ...reader }: InputOf<typeof getLessons>): Promise<unknown> {
    const { stage, run, item, session } = reader;
    const none = { lessons: [], text: "" };
    if (isSwitchedOff(this.#app, project)) return none;
    const hasUnit = (run ?? item ?? session) !== undefined;
    const [block] = await Promise.all([
      this.#read(getLessons, { project, stage, max_tokens, now }),
      hasUnit && withDeadline(this.#app.compareSettings(project), this.#patienceMs, () => {}),
    ]);
    const settings = this.#app.sections(project);
    if (!hasUnit || !viewForStage(stage, settings.lessons)) return block ?? none;
    return deliver(block ?? none, reader, { project, settings, journal: this.#journalOf(project) });
  }

  /** The command stays here: it may hold a secret, and the last good rules cover commands that are new. */
  async #check({ project, ...call }: InputOf<typeof check>): Promise<unknown> {
    const answer = await this.#read(getGateRules, { project }, "rules");
    return judge(
      call,
      plainRules(answer?.rules ?? this.#app.snapshots.held(project)),
      this.#journalOf(project),
    );
  }

  /** Only what the log would hold of the call is sent. An answer is for one call, so none is remembered. */
  async #advise({ command, error, ...rest }: InputOf<typeof advise>): Promise<unknown> {
    const none = { text: "", mistakes: [] };
    if (isSwitchedOff(this.#app, rest.project)) return none;
    const asking = this.ask(advise, {
      ...rest,
      command: command && scrub(command.slice(0, SENT_LENGTH)),
      error: error.length > SENT_LENGTH ? excerptOf(error, { isShell: command !== undefined }) : scrub(error),
    });
    return (
      (await this.#inTime(
        "advise",
        rest.project,
        asking.then(({ body }) => checked(advise, body)),
      )) ?? none
    );
  }

  /** The turn's id is chosen here, so that it counts once even if the server's answer comes too late. */
  async #route(given: Aimed<Message>): Promise<Routed> {
    const { router } = this.#app;
    const message = { ...given, turn: given.turn ?? router.nextId() };
    const { project, session, now = Date.now() } = message;
    const asking = router.sent(message).then(() => this.ask(route, message));
    const answered = await this.#inTime(
      "tiers",
      project,
      asking.then(({ body }) => checked(route, body)),
    );
    const routed =
      answered ?? router.choose(message, { project, now, tiers: this.#app.sections(project).tiers });
    router.record(router.eventOf(routed, session, now), project, { hasSent: answered !== undefined });
    return routed;
  }

  /** The server's answer, else the last good one. */
  async #read<Input, Output>(
    operation: Operation<Input, Output>,
    input: Aimed<Input>,
    name = operation.name,
  ): Promise<Output | undefined> {
    const slot = `${operation.name} ${JSON.stringify({ ...input, now: undefined })}`;
    const asking = this.ask(operation, input).then(({ body, isFallback }) => {
      if (isFallback && this.#lastGood.has(slot)) throw new Error("the server cannot read its store");
      const output = checked(operation, body);
      this.#lastGood.set(slot, body);
      return output;
    });
    const output = await this.#inTime(name, input.project, asking);
    // Parsing makes a copy, which the caller may change.
    const lastGood = output === undefined ? this.#lastGood.get(slot) : undefined;
    return lastGood ? checked(operation, lastGood) : output;
  }

  /** Undefined, after one warning, if the work fails or misses the deadline. */
  async #inTime<Result>(name: string, project: string, work: Promise<Result>): Promise<Result | undefined> {
    try {
      const result = await withDeadline(work, this.#patienceMs, () => {
        throw new Error(`no answer within ${this.#patienceMs} ms`);
      });
      this.#outages.end(name);
      return result;
    } catch (error) {
      this.#outages.note(name, error, { project });
      return undefined;
    }
  }

  #journalOf(project: string): Context["journal"] {
    return (event: EventInput) => void this.#app.publisher.journal(event, project);
  }

  /** In this, an operation gives its neutral answer. */
  #withoutViews({ project, now = Date.now() }: Aimed<unknown>): Context {
    const away = (): Promise<never> =>
      Promise.reject(new AfterloopError("SERVER_UNAVAILABLE", "the server is away"));
    const settings = this.#app.sections(project);
    return {
      project,
      now,
      settings,
      caller: "",
      view: async () => undefined,
      findings: away,
      advice: async () => [],
      signer: signerOf(this.#app.settings.signingKey),
      publish: away,
      journal() {},
    };
  }
}

/** The server's settings beat a client's file, but not this switch in its environment. */
function isSwitchedOff({ settings }: App, project: string): boolean {
  return (
    settings.layers.some(({ source }) => source === "AFTERLOOP_LESSONS") &&
    !sectionsOf(settings, project).lessons.enabled
  );
}

function checked<Output>(
  { output }: { output: Operation<unknown, Output>["output"] },
  body: unknown,
): Output {
  const result = output.safeParse(body);
  if (result.success) return result.data;
  throw new Error("the server's answer is not what this version expects");
}
