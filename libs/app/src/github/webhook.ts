import { AfterloopError } from "@afterloop/events";
import { eventsOfWebhook, isSignedBy } from "@afterloop/github";
import type { App } from "../app.js";

export interface Delivery {
  event: string;
  signature: string;
  body: string;
  /** GitHub's default, with the JSON in the field `payload`. */
  isForm: boolean;
}

/** Resolves to how many events are durable. Whoever knows the secret may publish for any repository. */
export async function receiveWebhook(
  app: App,
  { event, signature, body, isForm }: Delivery,
): Promise<number> {
  const { github, project } = app.settings;
  if (!github.webhook_secret || !(await isSignedBy(github.webhook_secret, body, signature)))
    throw new AfterloopError(
      "UNAUTHORIZED",
      "X-Hub-Signature-256 is not this body's signature by github.webhook_secret",
    );
  let payload: unknown;
  try {
    payload = JSON.parse(isForm ? (new URLSearchParams(body).get("payload") ?? "") : body);
  } catch {
    throw new AfterloopError("BAD_REQUEST", "the payload is not JSON");
  }
  const events = app.publisher.parse(eventsOfWebhook(event, payload), project);
  if (events.length > 0) await app.publisher.publish(events);
  return events.length;
}
