import { foldedIds } from "@afterloop/projection";
import { z } from "zod";
import { defineAppOperation } from "../context.js";

export const MAX_IDS = 10_000;

export const findKnownCalls = defineAppOperation({
  name: "calls.known",
  summary: "say which of these ids of tool calls the project's views have taken in",
  scope: "read",
  command: false,
  input: z.object({ ids: z.array(z.string().max(200)).max(MAX_IDS) }),
  output: z.object({ known: z.array(z.string()) }),
  run: async ({ ids }, { app, project }) => ({
    known: await foldedIds(await app.backend.ports(), "tools", project, ids),
  }),
});
