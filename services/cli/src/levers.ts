import { type Settings, unresolvedLevers } from "@afterloop/config";
import { tell } from "./output.js";

export function warnOfLevers(settings: Settings): void {
  for (const problem of unresolvedLevers(settings)) tell(`warning: ${problem}`);
}
