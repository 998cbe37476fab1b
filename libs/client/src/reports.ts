import type { Settings } from "@afterloop/config";
import {
  ACTIVITY_VIEW,
  type ActivityView,
  effectFindings,
  FINDINGS_VIEW,
  type FindingsFile,
  type FindingsView,
  findingsReport,
} from "@afterloop/diagnostics";
import {
  EFFECTS_VIEWS,
  type Effect,
  type EffectsView,
  type LessonsView,
  PIPELINE_VIEW,
  SESSION_VIEW,
} from "@afterloop/lessons";
import { type DeadLetter, isTrustworthy, type Store, servedLanes } from "@afterloop/projection";
import {
  NO_RULES,
  RULES_VIEW,
  type RulesView,
  TOOL_ERRORS_VIEW,
  type ToolErrorsView,
} from "@afterloop/redirects";
import {
  type Fact,
  KNOWLEDGE_VIEW,
  type KnowledgeView,
  NO_RETROS,
  RETRO_VIEW,
  type RetroView,
} from "@afterloop/retro";
import { ROUTING_VIEW, type RoutingView } from "@afterloop/tiers";

const DEAD_LETTERS_READ = 1000;

/** One project's views as people see them. Unlike an agent's reads, these reject when the store is away. */
export class Reports {
  readonly settings: Settings;
  readonly project: string;
  readonly now: number;
  readonly #store: Store;

  constructor(
    { store, settings }: { store: Store; settings: Settings },
    project = settings.project,
    now = Date.now(),
  ) {
    this.#store = store;
    this.settings = settings;
    this.project = project;
    this.now = now;
  }

  async findings(): Promise<FindingsFile> {
    const [{ view, isInDoubt }, deadLetters, effects, ...windows] = await Promise.all([
      this.#findingsView(),
      this.#deadLetters(),
      this.effects(),
      this.lessons(PIPELINE_VIEW),
      this.lessons(SESSION_VIEW),
    ]);
    const unlistedSignals = windows.flatMap(({ unlisted }) => unlisted);
    const findings = effectFindings(effects, (id) => this.settings.lessons.catalogue.has(id));
    return findingsReport(view, { now: this.now, findings, deadLetters, unlistedSignals, isInDoubt });
  }

  async activity(): Promise<ActivityView["days"]> {
    return (await this.#view<ActivityView>(ACTIVITY_VIEW))?.days ?? [];
  }

  async lessons(view: string): Promise<LessonsView> {
    return (await this.#view<LessonsView>(view)) ?? { schema_version: 1, signals: [], unlisted: [] };
  }

  async rules(): Promise<RulesView> {
    return (await this.#view<RulesView>(RULES_VIEW)) ?? NO_RULES;
  }

  async toolErrors(): Promise<ToolErrorsView["errors"]> {
    return (await this.#view<ToolErrorsView>(TOOL_ERRORS_VIEW))?.errors ?? [];
  }

  async routing(): Promise<RoutingView> {
    return (await this.#view<RoutingView>(ROUTING_VIEW)) ?? { schema_version: 1, days: [], escalations: [] };
  }

  async effects(): Promise<Effect[]> {
    const views = await Promise.all(EFFECTS_VIEWS.map((view) => this.#view<EffectsView>(view)));
    return views.flatMap((view) => view?.effects ?? []);
  }

  async retro(): Promise<RetroView> {
    return (this.settings.retro.enabled && (await this.#view<RetroView>(RETRO_VIEW))) || NO_RETROS;
  }

  async knowledge(): Promise<Fact[]> {
    return (this.settings.retro.enabled && (await this.#view<KnowledgeView>(KNOWLEDGE_VIEW))?.facts) || [];
  }

  /** A view that is written between the two reads looks lost, so a doubt is checked once more. */
  async #findingsView(tries = 2): Promise<{ view: FindingsView | undefined; isInDoubt: boolean }> {
    const view = await this.#view<FindingsView>(FINDINGS_VIEW);
    const id = { project: this.project, view: FINDINGS_VIEW };
    const isInDoubt = !(await isTrustworthy(this.#store, "diagnostics", id, view !== undefined));
    return isInDoubt && tries > 1 ? this.#findingsView(tries - 1) : { view, isInDoubt };
  }

  async #view<View>(name: string): Promise<View | undefined> {
    const json = await this.#store.view(this.project, name);
    return json === undefined ? undefined : JSON.parse(json);
  }

  /** A record that could not be decoded may be any project's. */
  async #deadLetters(): Promise<number> {
    const lanes = await servedLanes(this.#store, "diagnostics");
    const lists = await Promise.all(lanes.map((lane) => this.#store.deadLetters(lane, DEAD_LETTERS_READ)));
    return lists
      .flatMap(({ letters }) => letters.map((letter): DeadLetter => JSON.parse(letter)))
      .filter(({ project = this.project }) => project === this.project).length;
  }
}
