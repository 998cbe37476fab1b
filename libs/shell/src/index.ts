export type { Segment, Word } from "./command-line.js";
export { isPowerShell } from "./powershell.js";
export { programOf, subcommandIndex } from "./programs.js";
export { shellWord } from "./quote.js";
export { SHELL_VERSION, segmentsOf } from "./segments.js";
export { invocationOf, layersOf } from "./wrappers.js";
export { type Command, commandsOf, memoizedByShell, textsOf } from "./commands.js";
export { headOf, isPlain } from "./head.js";
export { BUILDS_BY_ITSELF, NO_REMEDY_VARIABLE, ONLY_CHECKS, REMEDIES, type RemedyKind, UNSAFE_WORD, USUAL_NAMES, FAMILIES, lowersSafety, REMEDY, REPORTS_STATE, RUNS_FILES, SUBCOMMAND, TAKES_OPERANDS } from "./vocabulary.js";
