export { CAUSES, type Cause } from "./causes.js";
export { ERROR_CLASSES_VERSION, errorClassOf, isInterrupt, isVerdict } from "./classes.js";
export { workOf } from "./culprit.js";
export { excerptOf } from "./excerpt.js";
export { flakesAmong } from "./flakes.js";
export { hiddenFailureIn } from "./hidden.js";
export { linesOf } from "./lines.js";
export {
  type Failure,
  isSeenInSessions,
  type Kind,
  lessonIdOf,
  mistakeIdIn,
  SIGNATURE_VERSION,
  type Signature,
  signatureOf,
} from "./signature.js";
