import type { Source } from "@afterloop/importers";
import { isRunRecord, readRunRecord } from "./run-records.js";
import { isSignalLine, readSignalLine } from "./signal-lines.js";

export const devLoop: Source = {
  name: "autonomous-dev-loop",
  recognises: (line) => isRunRecord(line) || isSignalLine(line),
  open: () => ({ read: (line) => (isRunRecord(line) ? readRunRecord(line) : [readSignalLine(line)]) }),
};
