import { createLoop, openBackend } from "@afterloop/client/internal";
import { HEADING, type LessonsSettings, viewForStage } from "@afterloop/lessons";
import { withDeadline } from "@afterloop/projection";
import { FOLD_BUDGET_MS, type Globals, settingsFor } from "../context.js";
import { report, table, tell } from "../output.js";
import { unspool } from "../unspool.js";
import { UsageError } from "../usage.js";

interface Options extends Globals {
  stage?: string;
  run?: string;
  item?: string;
  session?: string;
  maxTokens?: number;
  catalogue?: boolean;
}

export async function run(options: Options): Promise<number> {
  const { stage } = options;
  if (!options.catalogue && !stage) throw new UsageError("required option '--stage <stage>' not specified");
  const settings = settingsFor(options);
  if (!stage) return showCatalogue(options, settings.lessons);

  const backend = await openBackend(settings);
  // A locked database must not hold up a read, so the spool gets no longer than a fold does.
  if (backend.kind === "embedded")
    await withDeadline(unspool(backend), FOLD_BUDGET_MS, () => {}).catch(() => {});
  const loop = createLoop(backend, FOLD_BUDGET_MS);
  try {
    const block = await loop.lessons({ ...options, stage });
    report(options, { lessons: block.lessons, text: block.text, held_out: block.heldOut }, block.text);
    if (!block.text && !block.heldOut?.length && !options.json && process.stderr.isTTY)
      tell(whyNone(stage, settings.project, settings.lessons));
  } finally {
    await loop.close();
  }
  return 0;
}

function whyNone(stage: string, project: string, settings: LessonsSettings): string {
  if (!settings.enabled) return "Lessons are switched off.";
  if (!viewForStage(stage, settings))
    return `Only these stages get lessons: ${settings.stages.join(", ")}, session.`;
  return `No lessons for ${project}: no mistake was seen ${settings.minCount} times in the last ${settings.maxAgeDays} days.`;
}

/** All that a reader in another language needs to turn the view into the block. */
function showCatalogue(options: Options, settings: LessonsSettings): number {
  const data = {
    heading: HEADING,
    stages: settings.stages,
    window: settings.window,
    max_age_days: settings.maxAgeDays,
    min_count: settings.minCount,
    max_lessons: settings.maxLessons,
    max_chars: settings.maxChars,
    catalogue: Object.fromEntries(settings.catalogue),
  };
  report(options, data, table([...settings.catalogue]));
  return 0;
}
