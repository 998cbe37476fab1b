export { KafkaLog } from "./log.js";
