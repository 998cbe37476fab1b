import {
  ALERTS_VIEW,
  type Alert,
  type AlertsView,
  alertsDue,
  type Subject,
  UNSENT_MS,
} from "@afterloop/alerts";
import { allProjections, type LocalApp, type OwnSections, readerOf, type Settings } from "@afterloop/app";
import { type Context, rankOf } from "@afterloop/descriptors";
import { isInDoubt } from "@afterloop/diagnostics";
import { digest, matchesProject, messageOf } from "@afterloop/events";
import { type Chore, NEVER, note } from "../chore.js";
import { type Receiver, send } from "./send.js";

const FOLLOWED = /^(alerts|diagnostics|own-rules-\w+|mistakes|ci|reviews|advice|(session-)?effects)$/;
/** Time alone can end a mute, or a period of a user's rule. */
const LOOK_AGAIN_MS = 300_000;
const PAUSES_MS = { first: 1000, longest: 300_000 };

const idOf = ({ url }: Receiver): string => digest(url, 12);

/** An alert is durable in the log before it is sent, and is sent until the log says that it was taken. */
export class Alerter implements Chore {
  readonly name = "alerts";
  readonly #app: LocalApp;
  readonly #failing = new Map<string, { pause: number; until: number }>();

  constructor(app: LocalApp) {
    this.#app = app;
  }

  follows(settings: Settings): string[] {
    const names = settings.alerts[0] ? allProjections(settings).map(({ name }) => name) : [];
    return names.filter((name) => FOLLOWED.test(name));
  }

  async attend(project: string, signal?: AbortSignal): Promise<number> {
    const { backend, settings } = this.#app;
    const receivers = settings.alerts.filter(({ projects }) =>
      projects.some((one) => matchesProject(one, project)),
    );
    if (receivers.length === 0) return NEVER;
    const context = readerOf(backend, project);
    const { latest = [], unsent = [] } = (await context.view<AlertsView>(ALERTS_VIEW)) ?? {};
    const subjects = await subjectsOf(context);
    const raised = (subjects ? alertsDue(subjects, latest, project, context.now) : []).flatMap((alert) => {
      const wanting = receivers.filter(({ min_severity }) => rankOf(alert.severity) >= rankOf(min_severity));
      const isNews = wanting[0] || alert.change === "resolved";
      return isNews ? { type: "alert.raised" as const, ...alert, receivers: wanting.map(idOf) } : [];
    });
    if (raised.length > 0) await note(this.#app, project, raised);

    const byId = new Map(receivers.map((one) => [idOf(one), one]));
    const dues = [...byId].map(([id, receiver]) => {
      const own = unsent.filter((one) => one.receivers.includes(id) && one.time > context.now - UNSENT_MS);
      return this.#deliver(project, own, receiver, signal);
    });
    return Math.min(context.now + LOOK_AGAIN_MS, ...(await Promise.all(dues)));
  }

  /** In order, up to the first failure. Resolves to when to try again. */
  async #deliver(
    project: string,
    alerts: Alert[],
    receiver: Receiver,
    signal?: AbortSignal,
  ): Promise<number> {
    const id = idOf(receiver);
    for (const alert of alerts) {
      const failing = this.#failing.get(id);
      if (failing && failing.until > Date.now()) return failing.until;
      try {
        await send(receiver, project, alert, signal);
      } catch (error) {
        const pause = failing ? Math.min(2 * failing.pause, PAUSES_MS.longest) : PAUSES_MS.first;
        this.#failing.set(id, { pause, until: Date.now() + pause });
        const details = { receiver: new URL(receiver.url).host, reason: messageOf(error) };
        if (!failing && !signal?.aborted)
          this.#app.logger.warn(details, "a receiver of alerts fails; retrying");
        return Date.now() + pause;
      }
      this.#failing.delete(id);
      await note(this.#app, project, [
        { type: "alert.sent", id: `${alert.id}-${id}`, alert: alert.id, receiver: id },
      ]);
    }
    return NEVER;
  }
}

/** Undefined while some findings are missing, since those would pass for resolved. */
async function subjectsOf(context: Context<OwnSections>): Promise<Subject[] | undefined> {
  const [file, mistakes] = await Promise.all([context.findings(), context.mistakes()]);
  if (isInDoubt(file) || file.gaps.some(({ id }) => id.startsWith("failed-"))) return undefined;
  return [
    ...file.findings.map(
      ({ key, title, fact, severity, status, muted, last_seen }): Subject => ({
        key,
        title,
        detail: fact,
        severity,
        lastSeen: last_seen,
        state: muted ? "muted" : status,
      }),
    ),
    ...mistakes
      .filter(({ status }) => status === "proposed")
      .map(
        ({ id, title, last_seen }): Subject => ({
          key: `mistake:${id}`,
          title,
          severity: "warning",
          state: "proposed",
          lastSeen: last_seen,
          detail: "Read its sentence, and decide, with: afterloop mistakes review",
        }),
      ),
  ];
}
