// An agent puts the project's lessons in its prompt. The read never throws, so it needs no try.
// Usage: npx tsx examples/typescript/agent.ts
import { connect } from "afterloop";

const loop = await connect();
const { text } = await loop.lessons({ stage: "generation", run: "run-3" });
console.log(["You are a coding agent. Fix the failing test.", text].filter(Boolean).join("\n\n"));
await loop.close();
