import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { outdatedFiles } from "./generated.js";

for (const [path, content] of outdatedFiles()) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  console.log(`wrote ${path}`);
}
