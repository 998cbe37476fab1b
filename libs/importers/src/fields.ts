/** Fields as a file holds them. They are checked once they have become an event. */
export type Fields = Record<string, unknown>;

export function fieldsOf(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : {};
}

export function stringOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** A tool's result is a string, or blocks of which some hold text. */
export function textOf(content: unknown): string {
  return Array.isArray(content)
    ? content.flatMap((block) => stringOf(fieldsOf(block).text) ?? []).join("\n")
    : (stringOf(content) ?? "");
}
