import { createContext } from "preact";

/** What the parts of a page need to know of where it is shown. */
export interface Viewer {
  project: string;
  /** What makes a command answer for this project and log. */
  flags: string;
  isLive: boolean;
  mayDecide: boolean;
}

export const ViewerContext = createContext<Viewer>({
  project: "",
  flags: "",
  isLive: false,
  mayDecide: false,
});
