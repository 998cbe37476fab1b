import { invalid, type Layer, layerOf, mergeLayers } from "./layers.js";
import { type SettingsFile, settingsFile } from "./schema.js";

/** An error names the layer and the setting, never the value. */
export function combine(layers: Layer[]): SettingsFile {
  const result = settingsFile.safeParse(mergeLayers(layers));
  if (result.success) return result.data;
  const problems = result.error.issues.slice(0, 5).map((issue) => {
    const path = issue.code === "unrecognized_keys" ? [...issue.path, issue.keys[0] ?? ""] : issue.path;
    const source = (layerOf(layers, path) ?? layerOf(layers, path.slice(0, -1)))?.source;
    const cause = issue.code === "invalid_key" ? issue.issues[0]?.message : issue.message;
    return `${source ?? "settings"}: ${path.join(".")}: ${issue.code === "unrecognized_keys" ? "no such setting" : cause}`;
  });
  throw invalid(problems.join("\n"));
}
