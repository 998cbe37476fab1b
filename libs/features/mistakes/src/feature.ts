import { defineFeature } from "@afterloop/descriptors";
import { counted } from "@afterloop/events";
import { adviceProjection } from "./advice-projection.js";
import { ciProjection } from "./ci/projection.js";
import { decisionsOf } from "./decisions.js";
import { acceptMistake, dismissMistake, getKey, retireMistake } from "./operations.js";
import { mistakesProjection } from "./projection.js";
import { reviewsProjection } from "./reviews.js";
import { mistakesSettings } from "./settings.js";

export const mistakesFeature = defineFeature({
  name: "mistakes",
  settings: { mistakes: mistakesSettings },
  projections: ({ mistakes }) => [
    mistakesProjection(mistakes),
    ciProjection(mistakes),
    reviewsProjection(),
    adviceProjection(),
  ],
  operations: [acceptMistake, dismissMistake, retireMistake, getKey],
  async findings(context) {
    const { untrusted } = await decisionsOf(context);
    const detail = `Agents get none of their advice. If you know the signer, add its key to mistakes.trusted_keys: ${[...new Set(untrusted.map(({ key }) => key))].join(", ")}.`;
    const title = `No trusted key has signed ${counted(untrusted.length, "decision")}`;
    return { gaps: untrusted[0] ? [{ id: "untrusted-decisions", title, detail }] : [] };
  },
});
