import { compareText, type Event } from "@afterloop/events";
import type { Transcript } from "@afterloop/importers";

/** A call counts once, however many files hold it. Only `known_calls` counts its repeats. */
export interface ProjectSummary {
  project: string;
  files: number;
  /** Of any tool. */
  new_calls: number;
  known_calls: number;
  shell_calls: number;
  nonzero_exits: number;
  /** Commands that only a script's text shows. They are not among the shell calls, nor their exits among the others. */
  code_mode_calls: number;
  /** Shell calls whose output says that they failed, though no exit code does. */
  hidden_failures: number;
}

export interface ImportSummary {
  /** The project with the most first. */
  transcripts: ProjectSummary[];
  skipped: { reason: string; count: number }[];
}

class ProjectTally {
  files = 0;
  newCalls = 0;
  knownCalls = 0;
  hiddenFailures = 0;
  readonly calls = new Set<string>();
  readonly shellCalls = new Set<string>();
  readonly scriptedCalls = new Set<string>();
  readonly nonZeroExits = new Set<string>();
  readonly skipped = new Map<string, string>();
}

/** What an import has read from transcripts so far. */
export class Tallies {
  readonly #projects = new Map<string, ProjectTally>();
  #otherTranscripts = 0;

  addCalls(events: Event[], logged: ReadonlySet<string>): void {
    for (const event of events) {
      const tally = this.#of(event.project);
      const isRepeat = tally.calls.has(event.id);
      tally.calls.add(event.id);
      tally[isRepeat || logged.has(event.id) ? "knownCalls" : "newCalls"]++;
      if (isRepeat || event.type !== "tool.failed" || event.command === undefined) continue;
      if (event.exit_code) tally.nonZeroExits.add(event.id);
      else tally.hiddenFailures++;
    }
  }

  addTranscript({ shellCalls, scriptedCalls, skipped }: Transcript, project: string): void {
    const tally = this.#of(project);
    tally.files++;
    for (const id of shellCalls) tally.shellCalls.add(id);
    for (const id of scriptedCalls) tally.scriptedCalls.add(id);
    for (const [id, reason] of skipped) tally.skipped.set(id, reason);
  }

  skipTranscript(): void {
    this.#otherTranscripts++;
  }

  get summary(): ImportSummary {
    const counts = new Map([
      ["transcripts of other repositories, or that name none", this.#otherTranscripts],
    ]);
    for (const { skipped, calls } of this.#projects.values())
      for (const [id, reason] of skipped)
        if (!calls.has(id)) counts.set(reason, (counts.get(reason) ?? 0) + 1);
    const transcripts = [...this.#projects].map(([project, tally]) => ({
      ...{ project, files: tally.files, new_calls: tally.newCalls, known_calls: tally.knownCalls },
      shell_calls: tally.shellCalls.size,
      nonzero_exits: [...tally.nonZeroExits].filter((id) => !tally.scriptedCalls.has(id)).length,
      ...{ code_mode_calls: tally.scriptedCalls.size, hidden_failures: tally.hiddenFailures },
    }));
    return {
      transcripts: transcripts.sort((a, b) => b.files - a.files),
      skipped: [...counts]
        .filter(([, count]) => count > 0)
        .map(([reason, count]) => ({ reason, count }))
        .sort((a, b) => b.count - a.count || compareText(a.reason, b.reason)),
    };
  }

  #of(project: string): ProjectTally {
    const tally = this.#projects.get(project) ?? new ProjectTally();
    this.#projects.set(project, tally);
    return tally;
  }
}
