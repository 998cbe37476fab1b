export type { Segment, Word } from "./command-line.js";
export { isPowerShell } from "./powershell.js";
export { programOf, subcommandIndex } from "./programs.js";
export { shellWord } from "./quote.js";
export { SHELL_VERSION, segmentsOf } from "./segments.js";
export { invocationOf, layersOf } from "./wrappers.js";
