import { matchesProject } from "@afterloop/events";
import { isSection, type Layer, withoutEmptyHeadings } from "./layers.js";

function entriesOf({ values }: Layer): Record<string, unknown> {
  return isSection(values) && isSection(values.projects) ? values.projects : {};
}

/** A name is more specific than any pattern, and of two patterns the one with more letters. */
function specificity(pattern: string): number {
  return pattern.includes("*") ? pattern.replaceAll("*", "").length : Number.MAX_SAFE_INTEGER;
}

/** The keys of `projects`, the most specific first; of equals, the later. */
export function patternsIn(layers: Layer[]): string[] {
  return [...new Set(layers.flatMap((layer) => Object.keys(entriesOf(layer))))]
    .reverse()
    .sort((a, b) => specificity(b) - specificity(a));
}

/**
 * The layers that hold for a project or a pattern. Its most specific entry is laid over the wider ones that
 * cover that entry, and all of them directly over the layer that they are in.
 */
export function layersFor(layers: Layer[], project: string): Layer[] {
  const patterns = patternsIn(layers);
  const own =
    patterns.find((pattern) => pattern === project) ?? patterns.find((one) => matchesProject(one, project));
  const covering = patterns.filter((pattern) => own !== undefined && matchesProject(pattern, own)).reverse();
  return layers.flatMap((layer) => [
    layer,
    ...covering.flatMap((pattern) => {
      const values = entriesOf(layer)[pattern];
      const source = `${layer.source}: projects.${pattern}`;
      return isSection(values) ? { source, values: withoutEmptyHeadings(values) } : [];
    }),
  ]);
}
