import { DAY_MS } from "@afterloop/events";
import type { LessonsSettings } from "./settings.js";
import type { LessonsView } from "./view.js";

export const HEADING = "Lessons from recent mistakes in this project:";

/** Fewer than English prose averages, so that the estimate errs towards dropping the block. */
const CHARACTERS_PER_TOKEN = 3;

export interface Lesson {
  id: string;
  /** How often its signal is in the window. */
  count: number;
  text: string;
}

export interface LessonsBlock {
  /** Exactly the lessons in `text`, in its order. */
  lessons: Lesson[];
  /** Ready for a prompt; empty when there is no lesson. */
  text: string;
}

interface Reading {
  now: number;
  maxTokens?: number;
  /** It comes first, within the same limits. */
  advice?: readonly Lesson[];
}

export function selectLessons(
  signals: LessonsView["signals"],
  settings: LessonsSettings,
  reading: Reading,
): LessonsBlock {
  const lessons: Lesson[] = [];
  const { advice = [], now } = reading;
  const general = recurring(signals, settings, now).filter(
    ({ text }) => !advice.some((one) => one.text === text),
  );
  for (const lesson of [...advice, ...general].slice(0, settings.maxLessons)) {
    if (blockOf([...lessons, lesson]).text.length <= settings.maxChars) lessons.push(lesson);
  }
  const block = blockOf(lessons);
  const { maxTokens } = reading;
  return maxTokens === undefined ||
    Math.ceil(Buffer.byteLength(block.text) / CHARACTERS_PER_TOKEN) <= maxTokens
    ? block
    : blockOf([]);
}

export function blockOf(lessons: Lesson[]): LessonsBlock {
  return {
    lessons,
    text: lessons.length > 0 ? lessons.reduce((text, lesson) => `${text}\n- ${lesson.text}`, HEADING) : "",
  };
}

function recurring(signals: LessonsView["signals"], settings: LessonsSettings, now: number): Lesson[] {
  const oldest = now - settings.maxAgeDays * DAY_MS;
  const counts = new Map<string, number>();
  for (const { id, time } of signals.slice(0, settings.window)) {
    if (time >= oldest) counts.set(id, (counts.get(id) ?? 0) + 1);
  }
  const lessons: Lesson[] = [];
  for (const [id, text] of settings.catalogue) {
    const count = counts.get(id) ?? 0;
    if (count >= settings.minCount) lessons.push({ id, count, text });
  }
  return lessons.sort((a, b) => b.count - a.count);
}

/** When the lesson goes away if nothing more happens: once too few of its signals are young enough. */
export function lessonExpiry(
  id: string,
  signals: LessonsView["signals"],
  settings: LessonsSettings,
): number | undefined {
  const decisive = signals.filter((signal) => signal.id === id)[settings.minCount - 1];
  return decisive && decisive.time + settings.maxAgeDays * DAY_MS;
}
