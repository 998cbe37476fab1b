import { counted } from "@afterloop/events";
import type { Answer } from "@afterloop/importers";
import { deliver } from "@afterloop/lessons";
import { BriefingFile } from "../snapshot/briefing.js";
import { type Hook, warn } from "./hook.js";
import { journal } from "./record.js";

/** A subagent gets what its session got, so that a lesson which is held out stays so. */
export async function brief(hook: Hook, moment: "start" | "subagent"): Promise<Answer | undefined> {
  const { settings, session, flags } = hook;
  const held = new BriefingFile(settings, settings.project).read(settings);
  let briefing = held?.briefing;
  try {
    if (!held?.trusted || flags.now !== undefined)
      briefing = await (await hook.beyond.sender()).briefingNow(hook);
  } catch (error) {
    warn("lessons", error);
  }
  const { lessons = [], text = "", holdout = 0, waiting = 0 } = briefing ?? {};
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
  const inbox =
    isSession &&
    waiting > 0 &&
    `Afterloop has ${counted(waiting, "redirect rule")} waiting for the user's decision; they can run \`afterloop rules list\`.`;
  const context = [block.text, inbox].filter(Boolean).join("\n\n");
  return context ? { context } : undefined;
}
