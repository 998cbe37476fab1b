// A cloned repository is a stranger's, and so is its afterloop.yaml until the user says otherwise.
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Environment } from "./environment.js";
import { fileLayer, type Layer, merge, mergeLayers, readText } from "./layers.js";
import type { Location } from "./locate.js";
import { isTrusted, migrateTrust } from "./trust.js";
import { asValues, type Guarded, nameOf, rejoin, splitByTrust } from "./tunable.js";

export const FILE_NAME = "afterloop.yaml";

/** What the file is read against. */
export interface Surroundings {
  location: Location;
  env: Environment;
  /** The environment and the flags, which beat the file. */
  stronger: Layer[];
  /** The part of these settings that says which servers hold the log. Undefined for a local store. */
  serversIn(values: Record<string, unknown>): object | undefined;
}

export interface FoundFile {
  /** The settings that count. */
  layer: Layer;
  /** The whole file. */
  written: Layer;
  /** The names of the settings that were left out. */
  untrusted: string[];
  /** They would select another log, so events must wait: see `Gathered`. */
  isLogWithheld: boolean;
  /** The file whose folder holds the plugins. */
  pluginsAt?: string;
}

export function readFound(file: string, { location, env, stronger, serversIn }: Surroundings): FoundFile {
  const text = readText(file);
  const written = fileLayer(file, text);
  const { tuned, guarded } = splitByTrust(mergeLayers([written]));
  const layerWith = (settings: Guarded[]): Layer => ({
    source: file,
    values: rejoin(settings).map(asValues).reduce(merge, tuned),
  });
  const valuesWith = (settings: Guarded[]): Record<string, unknown> =>
    mergeLayers([layerWith(settings), ...stronger]);

  // A worktree shares what is trusted in its main checkout, and then loads that one's plugins.
  const places = [file, join(location.home, FILE_NAME)];
  const trustedAt = (setting: Guarded): string | undefined =>
    places.find((place) => isTrusted(place, setting, env));
  const wanted = valuesWith(guarded);
  const isFree = ({ path, value }: Guarded): boolean =>
    path.join() === "project" && (!serversIn(wanted) || value === location.project);
  const doubtful = guarded.filter((setting) => !isFree(setting) && !trustedAt(setting));
  const isWhollyTrusted = !doubtful[0] || places.some((place) => migrateTrust(place, text, guarded, env));
  const left = isWhollyTrusted ? [] : doubtful;

  const kept = guarded.filter((setting) => !left.includes(setting));
  const plugins = kept.find(({ path }) => path[0] === "plugins");
  const used = valuesWith(kept);
  // If the folder that the file names holds no log yet, there is none to split.
  const hasOwnLog = (): boolean =>
    !serversIn(wanted) &&
    wanted.data !== used.data &&
    existsSync(resolve(dirname(file), String(wanted.data), "afterloop.db"));
  const others = mergeLayers(stronger);
  const matters = (setting: Guarded): boolean => !isDeepStrictEqual(merge(asValues(setting), others), others);
  return {
    layer: left[0] ? layerWith(kept) : written,
    written,
    untrusted: [...new Set(left.filter(matters).map(nameOf))],
    isLogWithheld: !isDeepStrictEqual(serversIn(wanted), serversIn(used)) || hasOwnLog(),
    pluginsAt: plugins && trustedAt(plugins),
  };
}
