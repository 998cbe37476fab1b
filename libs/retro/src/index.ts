export { digestOfFindings } from "./findings.js";
export { type Fact, KNOWLEDGE_VIEW, type KnowledgeView, parseFacts } from "./knowledge.js";
export { NO_RETROS, RETRO_VIEW, type RetroItem, type RetroView, retroProjection } from "./projection.js";
export { searchFacts } from "./search.js";
export { type RetroSettings, retroSettings } from "./settings.js";
