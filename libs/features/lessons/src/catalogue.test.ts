import { classifyFailure } from "@afterloop/failures";
import { expect, it } from "vitest";
import { BUILT_IN_LESSONS } from "./catalogue.js";

it.each([
  ["missing_path", "src/a.ts:1:hit\nrg: tests: No such file or directory (os error 2)"],
  ["unmatched_glob", "zsh:1: no matches found: a*"],
  ["unknown_field", 'Unknown JSON field: "x"'],
  ["unknown_option", "ls: invalid option -- 'z'"],
  ["unknown_subcommand", "error: unrecognized subcommand 'x'"],
  ["command_not_found", "/bin/sh: 1: tsc: not found"],
  ["edit_before_read", "File has not been read yet."],
  ["edit_no_match", "String to replace not found in file."],
  ["stale_edit", "File has been modified since read"],
  ["file_too_large", "File content (37155 tokens) exceeds maximum allowed tokens"],
])("classes %s, which has a sentence", (id, error) => {
  expect(classifyFailure({ tool: "Bash", exit_code: 1, error }).errorClass).toBe(id);
  expect(BUILT_IN_LESSONS).toHaveProperty([`tool:${id}`]);
});

it.each([
  [1, "cat: x: No such file or directory\n2 failed, 8 passed"],
  [8, "build\tpending"],
  [130, "cat: x: No such file or directory"],
  [undefined, "The user doesn't want to proceed with this tool use."],
])("sees no mistake in exit %s with %j", (exit_code, error) => {
  expect(classifyFailure({ tool: "Bash", exit_code, error }).errorClass).toBeUndefined();
});
