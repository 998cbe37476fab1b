// `afterloop/testing`.
export { scenario } from "@afterloop/projection/testing";
