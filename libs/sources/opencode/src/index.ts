import { fieldsOf, type Source } from "@afterloop/importers";
import { OpenCodeExport } from "./export.js";
import { harness } from "./hooks.js";

export const openCode: Source = {
  name: "OpenCode",
  recognises: ({ info, messages }) => String(fieldsOf(info).id).startsWith("ses_") && Array.isArray(messages),
  open: () => new OpenCodeExport(),
  harness,
};
