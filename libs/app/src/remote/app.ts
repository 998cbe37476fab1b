import type { Context, Operation } from "@afterloop/descriptors";
import { AfterloopError, type Event } from "@afterloop/events";
import { type Logger, withDeadline } from "@afterloop/projection";
import { check, getGateRules, judge, plainRules } from "@afterloop/redirects";
import { LRUCache } from "lru-cache";
import type { App, AppOptions, Target } from "../app.js";
import { routeOf } from "../input.js";
import { createLogger } from "../logger.js";
import { route } from "../operations/route.js";
import { getSettings } from "../operations/settings.js";
import { Outages } from "../outages.js";
import { Publisher } from "../publisher.js";
import { type Message, type Routed, Router } from "../router.js";
import type { OwnSections, Settings } from "../settings/settings.js";
import type { SnapshotKeeper } from "../snapshot/keeper.js";
import { appendTo } from "./append.js";
import { remoteKeeperOf } from "./gate-rules.js";
import { type Answer, Server } from "./server.js";
import { ServerSettings } from "./server-settings.js";

/** For a person, who may be waiting for a large report. */
const TIMEOUT_MS = 60_000;
const REMEMBERED_ANSWERS = 1000;
/** These say who asks, and when. An answer that was good for another is better than none. */
const NOT_OF_THE_QUESTION = ["run", "item", "session", "now"];

type Aimed<Input> = Input & Target & { project: string };

/** The application behind a gateway. Operations run there; only an agent's reads have a fallback here. */
export class RemoteApp implements App {
  readonly kind = "remote";
  readonly settings: Settings;
  readonly logger: Logger;
  readonly publisher: Publisher;
  readonly router: Router;
  readonly snapshots: SnapshotKeeper;
  readonly #server: Server;
  readonly #serverSettings: ServerSettings;
  readonly #patienceMs: number;
  readonly #outages: Outages;
  readonly #lastGood = new LRUCache<string, object>({ max: REMEMBERED_ANSWERS });
  #closing: Promise<void> | undefined;

  constructor(settings: Settings, url: string, { logger, patienceMs = 0 }: AppOptions) {
    this.settings = settings;
    this.logger = logger ?? createLogger(settings.logLevel);
    this.#server = new Server(url, settings.token);
    this.#patienceMs = Math.max(patienceMs, settings.readDeadlineMs);
    this.#outages = new Outages(this.logger);
    this.publisher = new Publisher(this.logger, (events) => this.append(events));
    this.router = new Router(this.publisher, this.logger);
    this.snapshots = remoteKeeperOf(this.#server, { data: settings.data, url });
    this.#serverSettings = new ServerSettings(settings, this.logger, async (project) => {
      const { body } = await this.#ask(getSettings, { project }, this.#agentTimeoutMs);
      return getSettings.output.parse(body).settings;
    });
    for (const warning of settings.warnings) this.logger.warn({}, warning);
  }

  async call<Input, Output>(operation: Operation<Input, Output>, input: Input & Target): Promise<Output> {
    const aimed = { ...input, project: input.project ?? this.settings.project };
    const known: Operation<unknown> = operation;
    if (known === route) return (await this.#route(aimed as Aimed<Input & Message>)) as Output;
    if (known === check) return (await this.#check(aimed as Aimed<Input & { command: string }>)) as Output;
    if (operation.forAgents) return this.#read(operation, aimed);

    const { spansProjects } = operation as { spansProjects?: boolean };
    const { body } = await this.#ask(operation, spansProjects ? input : aimed, TIMEOUT_MS);
    if (operation.scope === "decide") await this.snapshots.handOver(aimed.project, this.#patienceMs);
    return body as Output;
  }

  append(events: readonly Event[], { once = false } = {}): Promise<void> {
    return appendTo(this.#server, events, { timeoutMs: this.settings.publishTimeoutMs, once });
  }

  async catchUp(): Promise<void> {}

  sections(project: string): OwnSections {
    return this.#serverSettings.of(project);
  }

  compareSettings(project: string): Promise<void> {
    return this.#serverSettings.learn(project);
  }

  close(): Promise<void> {
    this.#closing ??= this.publisher.close().then(() => this.#server.close());
    return this.#closing;
  }

  /** A read that has missed its deadline goes on for this long, to leave a connection and an answer for the next. */
  get #agentTimeoutMs(): number {
    return Math.max(this.#patienceMs, this.settings.publishTimeoutMs);
  }

  #ask(operation: Operation<unknown>, input: object, timeoutMs: number): Promise<Answer> {
    const { method, path } = routeOf(operation);
    if (method === "POST") return this.#server.ask({ method, path, body: JSON.stringify(input), timeoutMs });
    const query = new URLSearchParams();
    for (const [name, value] of Object.entries(input))
      if (value !== undefined) query.set(name, String(value));
    return this.#server.ask({ method, path: `${path}?${query}`, timeoutMs });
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

  /** The server's answer, else the last good one, else what the operation gives where there are no views. */
  async #read<Input, Output>(
    operation: Operation<Input, Output>,
    input: Aimed<Input>,
    name = operation.name,
  ): Promise<Output> {
    const { project } = input;
    void this.#serverSettings.learn(project);
    const question = Object.entries(input).filter(([field]) => !NOT_OF_THE_QUESTION.includes(field));
    const slot = `${operation.name} ${JSON.stringify(question)}`;
    const asking = this.#ask(operation, input, this.#agentTimeoutMs).then(({ body, isFallback }) => {
      if (isFallback && this.#lastGood.has(slot)) throw new Error("the server cannot read its store");
      const output = checked(operation, body);
      this.#lastGood.set(slot, output as object);
      return output;
    });
    const output =
      (await this.#inTime(name, project, asking)) ?? (this.#lastGood.get(slot) as Output | undefined);
    // The caller may change what it gets.
    return output === undefined ? operation.run(input, this.#withoutViews(input)) : structuredClone(output);
  }

  #withoutViews({ project, now = Date.now() }: Aimed<unknown>): Context {
    const away = (): Promise<never> =>
      Promise.reject(new AfterloopError("SERVER_UNAVAILABLE", "the server is away"));
    const settings = this.sections(project);
    return {
      project,
      now,
      settings,
      caller: "",
      view: async () => undefined,
      findings: away,
      publish: away,
      journal() {},
    };
  }

  /** The command stays here: it may hold a secret, and the last good rules cover commands that are new. */
  async #check({ project, ...call }: Aimed<{ command: string }>): Promise<unknown> {
    const { rules } = await this.#read(getGateRules, { project }, "rules");
    return judge(call, plainRules(rules), (firing) => void this.publisher.journal(firing, project));
  }

  /** The turn's id is chosen here, so that it counts once even if the server's answer comes too late. */
  async #route({ turn = this.router.nextId(), ...rest }: Aimed<Message>): Promise<Routed> {
    const message = { ...rest, turn };
    const { project, session, now = Date.now() } = message;
    void this.#serverSettings.learn(project);
    const asking = this.router.sent(message).then(() => this.#ask(route, message, this.#agentTimeoutMs));
    const answered = await this.#inTime(
      "tiers",
      project,
      asking.then(({ body }) => checked(route, body)),
    );
    const routed =
      answered ?? this.router.choose(message, { project, now, tiers: this.sections(project).tiers });
    this.router.record(this.router.eventOf(routed, session, now), project, {
      hasSent: answered !== undefined,
    });
    return routed;
  }
}

function checked<Output>(
  { output }: { output: Operation<unknown, Output>["output"] },
  body: unknown,
): Output {
  const result = output.safeParse(body);
  if (result.success) return result.data;
  throw new Error("the server's answer is not what this version expects");
}
