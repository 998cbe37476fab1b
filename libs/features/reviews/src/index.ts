import { defineFeature } from "@afterloop/descriptors";
import { REVIEWS_VIEW, type ReviewsView, reviewsProjection } from "./projection.js";

export { REVIEWS_VIEW, type ReviewsView };

export const reviewsFeature = defineFeature({
  name: "reviews",
  projections: () => [reviewsProjection()],
  proposals: async ({ view }) => (await view<ReviewsView>(REVIEWS_VIEW))?.mistakes ?? [],
});
