import { once } from "node:events";
import { renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { createToken } from "@afterloop/app";
import { onTestFinished } from "vitest";
import { bearer, deployment, ownTokenAt, PROJECT, serve, temporaryFolder } from "./harness.js";

export const MASTER = "the-servers-own-token";

/** Saves as an editor does: a reader meets the old text or the new. */
export function save(file, settings) {
  writeFileSync(`${file}.new`, JSON.stringify(settings));
  renameSync(`${file}.new`, file);
}

export const tokenFor = (scopes, pattern = "acme/*", name = undefined) =>
  createToken({ scopes, projects: [pattern], name });

/** A server with a settings file, and the variables of a laptop that has only its URL and a token. */
export async function team(context, backend = "embedded", settings = {}) {
  const file = join(temporaryFolder(), "afterloop.yaml");
  const own = tokenFor(["read", "publish", "decide"], "acme/*", "ana");
  const withToken = (more) => ({ ...more, tokens: [own.settings, ...(more.tokens ?? [])] });
  save(file, withToken(settings));
  const env = { ...deployment(context, backend), AFTERLOOP_CONFIG: file, AFTERLOOP_TOKEN: MASTER };
  const server = await serve(env);
  const laptop = {
    AFTERLOOP_URL: server.url,
    AFTERLOOP_TOKEN: own.token,
    AFTERLOOP_PROJECT: PROJECT,
    AFTERLOOP_DATA: temporaryFolder(),
    // Generous, so that a busy machine is not taken for an outage.
    AFTERLOOP_READ_DEADLINE_MS: "5000",
    AFTERLOOP_PUBLISH_TIMEOUT_MS: "30000",
  };
  return { ...server, env, file, laptop, change: (more) => save(file, withToken(more)) };
}

/** With no token, it is sent as the user who started the server, if that has none configured. `null` sends none. */
export async function request(url, path, token = ownTokenAt(url), body = undefined) {
  const response = await fetch(url + path, {
    method: body === undefined ? "GET" : "POST",
    headers: { "content-type": "application/json", ...bearer(token) },
    body: body === undefined ? undefined : JSON.stringify(body),
  });
  const text = await response.text();
  const isJson = response.headers.get("content-type")?.includes("json");
  return { status: response.status, text, body: isJson ? JSON.parse(text) : undefined };
}

/** Stands between a client and a server, and notes each request. With `fault` set, that answers instead. */
export async function relay(target) {
  const state = { seen: [], fault: undefined, url: "", server: undefined };
  const server = createServer(async (asked, reply) => {
    const body = Buffer.concat(await asked.toArray()).toString();
    const { authorization = "" } = asked.headers;
    state.seen.push({ path: asked.url, body, authorization });
    if (state.fault) return state.fault(reply, asked);
    const answer = await request(
      target,
      asked.url,
      authorization.slice("Bearer ".length),
      body ? JSON.parse(body) : undefined,
    );
    reply.writeHead(answer.status, { "content-type": "application/json" }).end(answer.text);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  state.server = server;
  state.url = `http://127.0.0.1:${server.address().port}`;
  return state;
}
