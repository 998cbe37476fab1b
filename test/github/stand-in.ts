import { createHmac } from "node:crypto";
import { expect, onTestFinished } from "vitest";
import { listen } from "../support/harness.js";
import { NAME } from "./repository.js";

export const API_TOKEN = "the-api-token";
export const SECRET = "the-webhook-secret";
/** GitHub may give fewer than were asked for, and only the Link header says whether there are more. */
const PAGE = 3;

export async function deliver(url, event, payload, { secret = SECRET, isForm = false } = {}) {
  const body = isForm
    ? String(new URLSearchParams({ payload: JSON.stringify(payload) }))
    : JSON.stringify(payload);
  const signature = secret && `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
  const response = await fetch(`${url}/v1/github`, {
    ...{ method: "POST", body },
    headers: {
      "content-type": isForm ? "application/x-www-form-urlencoded" : "application/json",
      "x-github-event": event,
      ...(signature && { "x-hub-signature-256": signature }),
    },
  });
  return { status: response.status, ...(await response.json()) };
}

function routesOf({ pulls, attempts, jobs, reviews, comments }) {
  const of = (entries) => (number) => entries.filter(([pull]) => pull === number).map(([, one]) => one);
  const runs = attempts.filter((run) => attempts.findLast(({ id }) => id === run.id) === run).reverse();
  return {
    pulls: [(_, __, query) => (query.get("state") === "all" ? pulls.toReversed() : [])],
    "pulls/{pull_number}/reviews": [of(reviews)],
    "pulls/{pull_number}/comments": [of(comments)],
    "actions/runs": [() => runs, "workflow_runs"],
    "actions/runs/{run_id}/attempts/{attempt_number}": [
      (id, attempt) => attempts.find((run) => run.id === id && run.run_attempt === attempt),
    ],
    "actions/runs/{run_id}/jobs": [
      (id, _, query) => {
        const latest = runs.find((run) => run.id === id).run_attempt;
        return jobs.filter(
          (job) => job.run_id === id && (query.get("filter") === "all" || job.run_attempt === latest),
        );
      },
      "jobs",
    ],
    "actions/jobs/{job_id}/logs": [],
  };
}

/** The API, under the path that GitHub Enterprise has. `fault` may answer a request in its place. */
export async function standIn(description, repository) {
  const state = { seen: [], fault: undefined };
  const faults = [];
  onTestFinished(() => expect([...new Set(faults)]).toEqual([]));
  const storage = await listen((request, response) => {
    if (request.headers.authorization) faults.push("the token went to the logs' host");
    response.end(repository.logs.get(Number(request.url.slice(1))));
  });
  const api = await listen((request, response) => {
    const url = new URL(request.url, api);
    const answer = (status, body, headers) =>
      response
        .writeHead(status, { "content-type": "application/json", ...headers })
        .end(JSON.stringify(body));
    state.seen.push({ path: url.pathname, at: Date.now() });
    if (request.method !== "GET") faults.push(`${request.method} ${url.pathname}`);
    if (request.headers.authorization !== `token ${API_TOKEN}`)
      return answer(401, { message: "Bad credentials" });
    if (state.fault?.(url.pathname, answer)) return;
    for (const [route, [find, wrapper]] of Object.entries(routesOf(repository))) {
      const match = new RegExp(`^/api/v3/repos/${NAME}/${route.replace(/\{\w+\}/g, "(\\d+)")}$`, "i").exec(
        url.pathname,
      );
      if (!match) continue;
      const described = (status, body, headers) => {
        faults.push(
          ...description.faultsIn(`/repos/{owner}/{repo}/${route}`, url.searchParams, status, body),
        );
        answer(status, body, headers);
      };
      const [first, second] = match.slice(1).map(Number);
      if (!find && !repository.logs.has(first)) return answer(410, { message: "Gone" });
      if (!find) return described(302, undefined, { location: `${storage}/${first}` });
      const found = find(first, second, url.searchParams);
      if (!Array.isArray(found)) return described(200, found);
      const page = Number(url.searchParams.get("page") ?? 1);
      const some = found.slice((page - 1) * PAGE, page * PAGE);
      url.searchParams.set("page", page + 1);
      const link = page * PAGE < found.length && { link: `<${url}>; rel="next"` };
      return described(200, wrapper ? { total_count: found.length, [wrapper]: some } : some, link);
    }
    answer(404, { message: "Not Found" });
  });
  return Object.assign(state, {
    env: { AFTERLOOP_GITHUB_API_URL: `${api}/api/v3`, AFTERLOOP_GITHUB_TOKEN: API_TOKEN },
  });
}
