export { type AdvisedView, advisedView } from "./advice-projection.js";
export { acceptMistake, dismissMistake, retireMistake, sentence, signDecision } from "./decide.js";
export { mistakesFeature } from "./feature.js";
export { getMistakes } from "./list.js";
export type { MistakesSettings } from "./settings.js";
export { describeCost, describeMistake, describeMistakes, notesOn } from "./wording.js";
