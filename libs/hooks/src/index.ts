export { examine } from "./install/doctor.js";
export { installHooks } from "./install/install.js";
export { listFirings } from "./session.js";
export { forgetErased } from "./spool/erased.js";
export {
  freshen,
  keepUnspooling,
  spooledEvents,
  unspool,
  unspoolAndWait,
  warnOfStuckSpool,
} from "./spool/send.js";
