import fc from "fast-check";
import { expect, it } from "vitest";
import { compareText, shortId } from "./index.js";

it("shortens random ids, and keeps the order of ids of any kind", () => {
  const numbered = fc.nat(999).map((count) => String(count).padStart(12, "0"));
  const ids = fc.oneof(
    fc.noBias(fc.uuid({ version: 4 })),
    fc.uuid({ version: 7 }).map((id) => `019f2051${id.slice(8)}`),
    numbered,
    numbered.map((count) => `00000000-0000-4000-8000-${count}`),
  );
  fc.assert(
    fc.property(ids, ids, (a, b) => compareText(shortId(a), shortId(b)) === compareText(a, b)),
    { seed: 1, numRuns: 2000 },
  );
  expect(shortId("3c7e488d-d200-4459-a292-559880d9917c")).toHaveLength(12);
});
