export { type AdvisedView, advisedView } from "./advice-projection.js";
export { CI_VIEW, type CiView } from "./ci/view.js";
export { ADVICE_VIEW, acceptedAdvice } from "./decisions.js";
export { mistakesFeature } from "./feature.js";
export { type Mistake, type MistakeList, mistakesOf, STATUSES } from "./list.js";
export { acceptMistake, dismissMistake, retireMistake } from "./operations.js";
export { REVIEWS_VIEW, type ReviewsView } from "./reviews.js";
export type { MistakesSettings } from "./settings.js";
