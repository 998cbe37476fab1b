import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ADVICE_VIEW } from "@afterloop/mistakes";
import { type Ports, type Store, withDeadline } from "@afterloop/projection";
import { type GateRule, parseDenyRules, RULES_VIEW } from "@afterloop/redirects";
import { BriefingFile } from "./briefing.js";
import { type Deployment, Snapshot, snapshotFolder } from "./file.js";

/** Keeps the gate's snapshots in step with a store. One that cannot be written only slows the gate down. */
export class SnapshotKeeper {
  readonly #deployment: Deployment;
  readonly #rulesOf: (project: string) => Promise<GateRule[]>;

  constructor(deployment: Deployment, rulesOf: (project: string) => Promise<GateRule[]>) {
    this.#deployment = deployment;
    this.#rulesOf = rulesOf;
  }

  /**
   * For hooks, which alone create a snapshot: gives the store's rules, and rejects if it cannot be read.
   * Only a read that finds the file already right confirms it, so a late write of older rules is never trusted.
   */
  async refresh(project: string, deadlineMs: number): Promise<GateRule[]> {
    const snapshot = new Snapshot(this.#deployment, project);
    let origin = snapshot.origin();
    if (origin === undefined) return [];
    const until = Date.now() + deadlineMs;
    let rules = await this.#read(project, deadlineMs);
    try {
      while (snapshot.write(origin, rules)) {
        if (Date.now() >= until) return rules;
        origin = snapshot.origin() ?? origin;
        rules = await this.#read(project, until - Date.now());
      }
      snapshot.confirm();
    } catch {
      attempt(() => snapshot.doubt());
    }
    return rules;
  }

  /** The rules of the last snapshot, however old. */
  held(project: string): GateRule[] {
    return new Snapshot(this.#deployment, project).read()?.rules ?? [];
  }

  /** Has the gate use the rules that it holds, or none, for as long as it would trust fresh ones. */
  makeDo(project: string): void {
    const snapshot = new Snapshot(this.#deployment, project);
    attempt(() => {
      save(snapshot, this.held(project));
      snapshot.confirm();
    });
  }

  /** For a fold: updates the snapshots that exist, and never throws. */
  readonly onViews: NonNullable<Ports["onViews"]> = (views) => {
    const folder = snapshotFolder(this.#deployment.data);
    const files = (views.length > 0 && existsSync(folder) && attempt(() => readdirSync(folder))) || [];
    if (files.length === 0) return;
    for (const project of new Set(views.map((one) => one.project))) this.doubtBriefing(project);
    for (const { project } of views.filter(({ view }) => view === ADVICE_VIEW)) this.#dropBriefing(project);
    for (const { project, json } of views.filter(({ view }) => view === RULES_VIEW)) {
      const snapshot = new Snapshot(this.#deployment, project);
      try {
        if (files.includes(snapshot.name)) save(snapshot, rulesIn(json));
        // A killed writer's partial file may hold the rules of a project that is now erased.
        if (json === null) removePartials(snapshot, folder, files);
      } catch {
        attempt(() => snapshot.doubt());
      }
    }
  };

  /** Has the next session's start ask the store. */
  doubtBriefing(project: string): void {
    attempt(() => new BriefingFile(this.#deployment, project).doubt());
  }

  #dropBriefing(project: string): void {
    attempt(() => new BriefingFile(this.#deployment, project).remove());
  }

  /** For a process that may have published a decision, which another one folded or has yet to. Never rejects. */
  async handOver(project: string, deadlineMs: number): Promise<void> {
    const snapshot = new Snapshot(this.#deployment, project);
    if (this.#deployment.url || this.#deployment.redis) this.#dropBriefing(project);
    if (!existsSync(join(snapshotFolder(this.#deployment.data), snapshot.name))) return;
    try {
      snapshot.doubt();
      if (snapshot.origin() !== undefined) save(snapshot, await this.#read(project, deadlineMs));
    } catch {
      // The gate asks the store itself.
    }
  }

  #read(project: string, deadlineMs: number): Promise<GateRule[]> {
    return withDeadline(this.#rulesOf(project), deadlineMs, () => {
      throw new Error(`no answer within ${deadlineMs} ms`);
    });
  }
}

export function keeperOf(deployment: Deployment, store: Store): SnapshotKeeper {
  return new SnapshotKeeper(deployment, async (project) => rulesIn(await store.view(project, RULES_VIEW)));
}

function rulesIn(json: string | null | undefined): GateRule[] {
  return json ? parseDenyRules(json) : [];
}

function save(snapshot: Snapshot, rules: GateRule[]): void {
  const origin = snapshot.origin();
  if (origin !== undefined) snapshot.write(origin, rules);
}

function removePartials({ name }: Snapshot, folder: string, files: string[]): void {
  for (const file of files) if (file.startsWith(`${name}.`)) rmSync(join(folder, file), { force: true });
}

function attempt<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
