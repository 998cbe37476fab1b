// A pipeline stage reports that a guardrail rejected its change.
// Usage: npx tsx examples/typescript/producer.ts <run>
import { connect } from "afterloop";

const run = process.argv[2] ?? "run-1";
const loop = await connect();
try {
  await loop.emit({
    type: "guardrail.skipped",
    // With an id of your own, a retry counts once.
    id: `${run}-rejected`,
    run,
    stage: "generation",
    reason: "guardrail_rejected",
    rules: ["unshown_file"],
  });
} finally {
  await loop.close();
}
