// node --test
import assert from "node:assert";
import { test } from "node:test";
import { scenario } from "afterloop/testing";
import { deploysProjection } from "./deploys.mjs";

/**
 * @param {string} day
 * @param {boolean} ok
 * @returns {import("afterloop").EventInput}
 */
const deploy = (day, ok) => ({
  type: "custom",
  name: "deploy.finished",
  time: `2026-10-${day}T12:00:00Z`,
  attributes: { service: "web", ok },
});

test("a success that arrives late ends only the failures before it", () =>
  scenario(deploysProjection)
    .given([deploy("01", false), deploy("03", false), deploy("04", false)])
    .when(deploy("02", true))
    .thenExpect(({ view }) =>
      assert.deepEqual(view("deploys"), {
        schema_version: 1,
        services: [
          {
            service: "web",
            deploys: 4,
            failing: 2,
            failed_at: ["04", "03"].map((day) => Date.parse(`2026-10-${day}T12:00:00Z`)),
          },
        ],
      }),
    ));
