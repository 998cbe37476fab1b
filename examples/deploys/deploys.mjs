// A whole feature: it folds `custom` events named deploy.finished, and says which services keep failing to deploy,
// as a finding for people and as a proposal of advice for agents.
import { defineFeature, defineOperation, defineProjection, ui, z } from "afterloop";

const VIEW = "deploys";
const MAX_SERVICES = 200;
const KEPT_DEPLOYS = 20;

const service = z.object({ service: z.string(), deploys: z.int(), failing: z.int() });
/** @typedef {z.output<typeof service> & { failed_at: number[] }} Service */
/** @typedef {{ service: string, deploys: number, latest: { time: number, ok: boolean }[] }} History */

export const deploysProjection = defineProjection({
  name: "deploys",
  version: [2],
  settings: null,
  topic: "pipeline",
  handles: ["custom"],
  views: [VIEW],
  apply(state, { name, time, attributes = {} }) {
    if (name !== "deploy.finished" || typeof attributes.service !== "string") return;
    /** @type {History[]} */
    const all = state.get("services") ?? [];
    const own = all.find((one) => one.service === attributes.service) ?? {
      service: attributes.service,
      deploys: 0,
      latest: [],
    };
    own.deploys++;
    // Events can arrive late, so their own time orders them.
    own.latest = [...own.latest, { time, ok: attributes.ok === true }]
      .sort((a, b) => b.time - a.time)
      .slice(0, KEPT_DEPLOYS);
    state.set("services", [own, ...all.filter((one) => one !== own)].slice(0, MAX_SERVICES));
    state.touch(VIEW);
  },
  render(state) {
    /** @type {History[] | undefined} */
    const all = state.get("services");
    const services = all?.map(({ service, deploys, latest }) => {
      const lastSuccess = latest.findIndex(({ ok }) => ok);
      const failures = lastSuccess === -1 ? latest : latest.slice(0, lastSuccess);
      return { service, deploys, failing: failures.length, failed_at: failures.map(({ time }) => time) };
    });
    return services && { schema_version: 1, services };
  },
});

/**
 * @param {Pick<import("afterloop").Context<unknown>, "view">} context
 * @returns {Promise<Service[]>}
 */
async function servicesOf({ view }) {
  /** @type {{ services: Service[] } | undefined} */
  const stored = await view(VIEW);
  return stored?.services ?? [];
}

const list = defineOperation({
  name: "deploys",
  summary: "show each service's deploys",
  scope: "read",
  input: z.object({ failing: z.boolean().optional().describe("only those whose last deploy failed") }),
  output: z.object({ services: z.array(service) }),
  run: async ({ failing }, context) => ({
    services: (await servicesOf(context))
      .filter((one) => !failing || one.failing > 0)
      .map((one) => service.parse(one)),
  }),
  describe: ({ services }) =>
    services
      .map((one) => `${one.service}: ${one.deploys} deployed, ${one.failing} failed since the last success`)
      .join("\n") || "No deploys.",
});

export default defineFeature({
  name: "deploys",
  settings: { deploys: z.strictObject({ failures_in_a_row: z.int().min(1).max(KEPT_DEPLOYS).default(3) }) },
  projections: () => [deploysProjection],
  operations: [list],
  pages: [
    {
      file: "deploys.html",
      title: "Deploys",
      lead: "Each service's deploys, the latest first.",
      render: async (context) =>
        ui.h(
          ui.Card,
          { title: "Services" },
          ui.Table({
            rows: await servicesOf(context),
            columns: {
              Service: (one) => one.service,
              Deploys: (one) => one.deploys,
              "Failures in a row": (one) => one.failing,
            },
          }),
        ),
    },
  ],
  proposals: async (context) =>
    (await servicesOf(context))
      .filter(({ failing }) => failing >= context.settings.deploys.failures_in_a_row)
      // A name comes from an event, so only a plain one may get into a sentence.
      .filter(({ service }) => /^[\w.-]{1,40}$/.test(service))
      .map(({ service, failed_at }) => ({
        id: service,
        title: `Deploys of ${service} keep failing`,
        advice: `Check the deploy of \`${service}\` locally before you push a change to it.`,
        evidence: failed_at.map((time) => ({ where: service, what: "The deploy failed.", time })),
      })),
  findings: async (context) => ({
    findings: (await servicesOf(context))
      .filter(({ failing }) => failing >= context.settings.deploys.failures_in_a_row)
      .map(({ service, failing }) => ({
        key: `deploys-failing:${service}`,
        severity: "warning",
        title: `${service} fails to deploy`,
        fact: `Failed deploys since the last success: ${failing}.`,
      })),
  }),
});
