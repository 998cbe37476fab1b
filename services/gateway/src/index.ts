export { startGateway } from "./server.js";
