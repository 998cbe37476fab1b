import { createContext, type JSX } from "preact";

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

/**
 * Takes the rows of a long table, and gives the HTML that stands in for them. Rendering cannot give way to other
 * requests, so those rows are rendered afterwards, one at a time.
 */
export const LaterRowsContext = createContext<((rows: (() => JSX.Element)[]) => string) | undefined>(
  undefined,
);
