// An entry of its own, so that only a process with a gateway loads the protobuf library.
import { setImmediate } from "node:timers/promises";
import { type Event, messageOf, parseLive, projectName } from "@afterloop/events";
import { ENCODINGS, eventOf, readRequest, type Signal } from "@afterloop/otlp";
import { z } from "zod";
import { demand } from "../access.js";
import { type AppOperation, defineAppOperation } from "../context.js";

export {
  ENCODINGS,
  type Encoding,
  failureBody,
  OTLP_LIMITS,
  SIGNALS,
  type Signal,
  successBody,
} from "@afterloop/otlp";

/** Scrubbing a large batch must not keep agents' reads waiting. */
const SLICE_MS = 10;

const input = z.object({
  body: z.instanceof(Uint8Array),
  encoding: z.enum(ENCODINGS),
  isGzipped: z.boolean(),
});
const output = z.object({
  published: z.int(),
  rejected: z.int(),
  problem: z.string().optional().describe("of the first record that was rejected"),
  passed_over: z.record(z.string(), z.int()).describe("records by the reason that they gave no event"),
});
type Receipt = z.output<typeof output>;

/** Unlike `emit`, it publishes the good records of a request with bad ones: an exporter would not send them again. */
export function receiveTelemetry(signal: Signal): AppOperation<z.output<typeof input>, Receipt> {
  return defineAppOperation({
    name: signal,
    summary: `publish the tool and model calls in OpenTelemetry ${signal} (OTLP/HTTP)`,
    scope: "publish",
    command: false,
    spansProjects: true,
    input,
    output,
    async run(request, { app, project: fallback, rights }) {
      const receipt: Receipt = { published: 0, rejected: 0, passed_over: {} };
      const events: Event[] = [];
      let sliceStart = performance.now();
      for (const [index, entry] of readRequest(signal, request).entries()) {
        const project = entry.resource.text("afterloop.project")?.trim() || fallback;
        // By the name that would be stored. An invalid one is stored nowhere, and rejects its records below.
        demand(rights, "publish", projectName.safeParse(project).data);
        try {
          const mapped = eventOf(signal, entry);
          if (typeof mapped === "string")
            receipt.passed_over[mapped] = (receipt.passed_over[mapped] ?? 0) + 1;
          else events.push(parseLive(mapped, { project, now: Date.now() }));
        } catch (error) {
          receipt.rejected++;
          receipt.problem ??= `record ${index + 1}: ${messageOf(error)}`;
        }
        if (performance.now() - sliceStart > SLICE_MS) {
          await setImmediate();
          sliceStart = performance.now();
        }
      }
      // A batch is grouped by resource and scope, and a failure must reach the log before its fix.
      if (events.length > 0) await app.publisher.publish(events.sort((a, b) => a.time - b.time));
      return { ...receipt, published: events.length };
    },
  });
}
