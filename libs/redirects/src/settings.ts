import { z } from "zod";
import { isPlain } from "./pattern.js";

const PLAIN = "use plain words, with no quotes or shell operators";
const words = z.string().refine((text) => (text.match(/\S+/g) ?? []).every(isPlain), PLAIN);

const rewrite = z
  .strictObject({
    id: z.string().refine(isPlain, PLAIN).optional(),
    match: words.regex(/\S/, "name the program"),
    flag: words.regex(/^-\S+$/, "expected one flag").optional(),
    in_bundle: z.boolean().optional(),
    to: words,
  })
  .refine(
    ({ flag, to }) => flag !== undefined || to.trim() !== "",
    "without a flag, `to` must name a program",
  );

/** The `redirects` section of afterloop.yaml. */
export const redirectsSettings = z.strictObject({
  min_failures: z.int().min(1).default(3),
  min_sessions: z.int().min(1).default(2),
  within_calls: z.int().min(1).max(200).default(25),
  rewrite: z.array(rewrite).default([]),
});

export type RedirectsSettings = z.output<typeof redirectsSettings>;
