import { readFileSync, statSync } from "node:fs";
import { AfterloopError, messageOf } from "@afterloop/events";
import { parseDocument } from "yaml";

const MAX_FILE_BYTES = 1024 * 1024;

/** Settings in the shape of afterloop.yaml, and where a user would go to change them. */
export interface Layer {
  source: string;
  values: unknown;
}

export function invalid(message: string): AfterloopError {
  return new AfterloopError("INVALID_SETTINGS", message);
}

export function readText(path: string): string {
  try {
    if (statSync(path).size > MAX_FILE_BYTES) throw new Error("it is larger than 1 MiB");
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    throw invalid(`cannot read ${path}: ${messageOf(error)}`);
  }
}

export function fileLayer(path: string, text = readText(path)): Layer {
  try {
    // Version 1.1 reads `off` and `no` as false, as people expect of a switch.
    const document = parseDocument(text, { version: "1.1", logLevel: "silent" });
    if (document.errors[0]) throw document.errors[0];
    // Through JSON, since aliases can make a document that holds itself.
    return { source: path, values: JSON.parse(JSON.stringify(document.toJS() ?? {})) };
  } catch (error) {
    // The rest of the message quotes the line, which may hold a password.
    throw invalid(`${path} is not valid YAML: ${messageOf(error).split(/:?\n/)[0]}`);
  }
}

/** Later layers win. */
export function mergeLayers(layers: Layer[]): Record<string, unknown> {
  for (const { source, values } of layers) {
    if (!isSection(values))
      throw invalid(`${source} must hold settings by name, such as "project: acme/api"`);
  }
  return withoutEmptyHeadings(layers.map(({ values }) => values).reduce(merge, {}) as object);
}

/** A heading with all its lines commented out reads as null. */
export function withoutEmptyHeadings(values: object): Record<string, unknown> {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== null));
}

/** A copy without the setting at this dotted path, in which `*` is any name. */
export function without(values: unknown, path: string): unknown {
  if (!isSection(values)) return values;
  const [first, ...rest] = path.split(".");
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, inner]) => {
      if (first !== "*" && name !== first) return [[name, inner]];
      return rest.length > 0 ? [[name, without(inner, rest.join("."))]] : [];
    }),
  );
}

/** The layer that has the last word on a setting. */
export function layerOf(layers: Layer[], path: PropertyKey[]): Layer | undefined {
  return layers.findLast(({ values }) => holds(values, path));
}

export function isSection(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function merge(base: unknown, over: unknown): unknown {
  if (!isSection(base) || !isSection(over)) return over === undefined ? base : over;
  const names = new Set([...Object.keys(base), ...Object.keys(over)]);
  return Object.fromEntries([...names].map((name) => [name, merge(base[name], over[name])]));
}

function holds(value: unknown, [name, ...rest]: PropertyKey[]): boolean {
  if (name === undefined) return value !== undefined;
  return isSection(value) ? holds(value[String(name)], rest) : value !== undefined;
}
