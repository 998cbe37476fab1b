export { ERROR_CLASSES_VERSION, errorClassOf, isInterrupt, isVerdict } from "./classes.js";
export { excerptOf, linesOf } from "./excerpt.js";
export { hiddenFailureIn } from "./hidden.js";
