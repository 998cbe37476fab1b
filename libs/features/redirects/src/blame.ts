import { isVerdict } from "@afterloop/failures";
import type { Edit } from "./edits.js";

const USAGE_ERROR =
  /\b(usage|unknown|unrecognized|unsupported|illegal)\b|\b(invalid|unexpected|bad|no such) (option|flag|switch|argument|command)|not found|missing script/i;
/** An error this short, such as "command failed", points at nothing else either. */
const VAGUE_WORDS = 4;

/**
 * Whether the edit, and not the state of the repository, is why the failure went away. Most flags
 * change what is asked for, so that a command can succeed without one by doing something else.
 */
export function explains(
  edit: Edit,
  { error, exitCode }: { error: string; exitCode: number },
  filesChanged: boolean,
): boolean {
  if (isVerdict(error)) return !filesChanged && !edit.flag;
  if (exitCode === 127 || USAGE_ERROR.test(error)) return true;
  const isVague = error.trim().split(/\s+/).length <= VAGUE_WORDS;
  if (!edit.flag) return isVague || !filesChanged;

  const foundNothing = exitCode === 1 && /grep$|^rg$/.test(edit.match[0] ?? "") && !edit.in_bundle;
  const stem = (flag: string): string => flag.replace(/^-+/, "").slice(0, 3);
  const isRespelling = edit.to.every((flag) => stem(flag) === stem(edit.flag ?? ""));
  return !foundNothing && isRespelling && (isVague || error.includes(edit.flag));
}
