import { isDeepStrictEqual } from "node:util";
import { combine, type SectionSchemas, VARIABLES } from "@afterloop/config";
import type { Sections } from "@afterloop/descriptors";
import type { Logger } from "@afterloop/projection";
import { LRUCache } from "lru-cache";
import { sharedSections } from "../operations/settings.js";
import { type OwnSections, type Settings, sectionsOf } from "../settings/settings.js";

const FRESH_MS = 60_000;
const REMEMBERED_PROJECTS = 1000;

interface Heard {
  askedAt: number;
  asking: Promise<void>;
  sections?: OwnSections;
  /** The sections that were last said to differ. */
  differing?: string;
}

/** What a client has heard of the server's settings. It needs them for the little that it works out itself. */
export class ServerSettings {
  readonly #settings: Settings;
  readonly #logger: Logger;
  readonly #ask: (project: string) => Promise<Sections>;
  readonly #heard = new LRUCache<string, Heard>({ max: REMEMBERED_PROJECTS });

  constructor(settings: Settings, logger: Logger, ask: (project: string) => Promise<Sections>) {
    this.#settings = settings;
    this.#logger = logger;
    this.#ask = ask;
  }

  /** Until the server has answered, this client's own. */
  of(project: string): OwnSections {
    return this.#heard.get(project)?.sections ?? sectionsOf(this.#settings, project);
  }

  /** Asks at most once a minute. Never rejects. */
  learn(project: string): Promise<void> {
    const known = this.#heard.get(project);
    if (known && performance.now() - known.askedAt < FRESH_MS) return known.asking;
    const heard: Heard = {
      ...known,
      askedAt: performance.now(),
      asking: this.#ask(project)
        .then((written) => this.#note(heard, project, written))
        .catch(() => {}),
    };
    this.#heard.set(project, heard);
    return heard.asking;
  }

  #note(heard: Heard, project: string, written: Sections): void {
    const { ownSchemas, file, url } = this.#settings;
    const layers = this.#settings.layers.filter(({ source }) => !(source in VARIABLES));
    const theirs = parsed(ownSchemas, written);
    heard.sections = { ...sectionsOf(this.#settings, project), ...theirs };
    const withOurs = parsed(ownSchemas, written, sharedSections({ ownSchemas, layers }, project));
    const differing = Object.keys(theirs)
      .filter((name) => !isDeepStrictEqual(theirs[name], withOurs[name]))
      .join(", ");
    if (differing && differing !== heard.differing)
      this.#logger.warn(
        { file, url },
        `the server's settings hold for ${project}; those here differ for ${differing}`,
      );
    heard.differing = differing;
  }
}

/** A section that only another version can read is left out. */
function parsed(schemas: SectionSchemas, ...written: Sections[]): Sections {
  const layers = written.map((values) => ({ source: "the server", values }));
  return Object.fromEntries(
    Object.entries(schemas).flatMap(([name, schema]) => {
      try {
        return [[name, combine(layers, schema, name)]];
      } catch {
        return [];
      }
    }),
  );
}
