export { RedisStore } from "./store.js";
