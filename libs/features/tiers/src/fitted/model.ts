import { digest } from "@afterloop/events";
import { z } from "zod";
import { bandOf, type Scorer } from "../select.js";
import { BUCKETS, type Features, featuresOf, MEASURES } from "./features.js";
import { predict, type Row, WIDTH } from "./ridge.js";

const FORMAT = "afterloop tiers 1";
const numbers = (length: number) => z.array(z.number()).length(length);

const content = z.object({
  format: z.literal(FORMAT),
  /** A digest of the examples. */
  fitted_to: z.string(),
  ceilings: z.object({ low: z.number(), balanced: z.number() }),
  means: numbers(MEASURES),
  deviations: numbers(MEASURES),
  dense: numbers(MEASURES + 1),
  /** One signed byte for each bucket, in this unit. */
  unit: z.number(),
  sparse: z.base64(),
});

export type Standard = Pick<z.output<typeof content>, "means" | "deviations">;

export function rowOf({ buckets, measures }: Features, { means, deviations }: Standard): Omit<Row, "target"> {
  const dense = measures.map((value, at) => (value - (means[at] as number)) / (deviations[at] || 1));
  dense.push(1);
  return { buckets, scale: 1 / Math.sqrt(buckets.length || 1), dense };
}

export function modelText(
  weights: Float64Array,
  rest: Standard & Pick<z.output<typeof content>, "fitted_to" | "ceilings">,
): string {
  const sparse = weights.subarray(0, BUCKETS);
  const unit = sparse.reduce((most, weight) => Math.max(most, Math.abs(weight)), 0) / 127;
  const bytes = Int8Array.from(sparse, (weight) => Math.round(weight / (unit || 1)));
  const dense = [...weights.subarray(BUCKETS)];
  const model = content.parse({
    format: FORMAT,
    ...rest,
    dense,
    unit,
    sparse: Buffer.from(bytes.buffer).toString("base64"),
  });
  return `${JSON.stringify({ ...model, checksum: checksumOf(model) })}\n`;
}

/** The ceilings are left out, so that they can be edited. */
const checksumOf = (model: z.output<typeof content>): string =>
  digest(JSON.stringify({ ...model, ceilings: null }), 16);

/** The score is the gain in quality that the high tier is expected to bring. Throws if the file is not as `fit` wrote it. */
export function scorerFrom(text: string): Scorer & { fittedTo: string } {
  const model = parsed(text);
  if (!model) throw new Error("it is damaged, or was not written by this version's `afterloop tiers fit`");
  const weights = new Float32Array(WIDTH);
  weights.set(
    Float32Array.from(new Int8Array(Buffer.from(model.sparse, "base64")), (byte) => byte * model.unit),
  );
  weights.set(model.dense, BUCKETS);
  const scorer: Scorer = (message) => {
    const score = Math.round(predict(rowOf(featuresOf(message), model), weights) * 1e6) / 1e6;
    return { score, band: bandOf(score, model.ceilings.low, model.ceilings.balanced) };
  };
  return Object.assign(scorer, { fittedTo: model.fitted_to });
}

function parsed(text: string): z.output<typeof content> | undefined {
  try {
    const file = JSON.parse(text);
    const model = content.parse(file);
    return file.checksum === checksumOf(model) ? model : undefined;
  } catch {
    return undefined;
  }
}
