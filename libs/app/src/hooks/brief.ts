import { rmSync } from "node:fs";
import { counted } from "@afterloop/events";
import type { Answer } from "@afterloop/importers";
import { deliver } from "@afterloop/lessons";
import { type Briefing, BriefingFile } from "../snapshot/briefing.js";
import { Snapshot } from "../snapshot/file.js";
import { isHeld, take } from "./claim.js";
import { type Hook, warn } from "./hook.js";
import { journal } from "./record.js";
import { claimFile } from "./wake.js";

/**
 * From the snapshot if it will do, and else from the store. After a failure any snapshot will do. With none, only
 * one hook at a time asks, and for a while none does if the store has not answered.
 */
export async function briefingOf(
  hook: Hook,
  { mustBeFresh }: { mustBeFresh: boolean },
): Promise<Briefing | undefined> {
  const { settings, flags } = hook;
  const file = new BriefingFile(settings, settings.project);
  const held = file.read(settings);
  if (held && (!mustBeFresh || (held.trusted && flags.now === undefined))) return held.briefing;
  const claim = `${claimFile(settings)}-asking`;
  const hasStore = new Snapshot(settings, settings.project).origin() !== undefined;
  // On a full disk, a claim can be neither held nor taken.
  if (!mustBeFresh && !(hasStore && (take(claim) || !isHeld(claim)))) return undefined;
  try {
    const briefing = await (await hook.beyond.sender()).briefingNow(hook);
    if (flags.now === undefined) file.write(settings, briefing);
    rmSync(claim, { force: true });
    return briefing;
  } catch (error) {
    warn("lessons", error);
    return held?.briefing;
  }
}

/** A subagent gets what its session got, so that a lesson which is held out stays so. */
export async function brief(hook: Hook, moment: "start" | "subagent"): Promise<Answer | undefined> {
  const { settings, session } = hook;
  const {
    lessons = [],
    text = "",
    holdout = 0,
    waiting,
  } = (await briefingOf(hook, { mustBeFresh: true })) ?? {};
  const isSession = moment === "start";
  const block = deliver(
    { lessons, text },
    { stage: "session", session },
    {
      project: settings.project,
      settings: { lessons: { holdout } },
      journal: (event) => isSession && journal(hook, event),
    },
  );
  const proposals = [
    waiting?.mistakes && counted(waiting.mistakes, "recurring mistake"),
    waiting?.rules && counted(waiting.rules, "redirect rule"),
  ].filter(Boolean);
  const inbox =
    isSession &&
    proposals[0] &&
    `Afterloop has ${proposals.join(" and ")} waiting for the user's decision; they can run \`afterloop mistakes review\`.`;
  const context = [block.text, inbox].filter(Boolean).join("\n\n");
  return context ? { context } : undefined;
}
