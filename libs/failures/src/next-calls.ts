// The search for what worked next: each failure is followed through the calls that its session makes after it.

const EDITING_TOOL = /edit|write|patch|replace/i;

export interface Call {
  time: number;
  /** It is a successful call of a tool that changes files. */
  editsFiles?: true;
}

/** A failure that is being followed. */
export interface Episode {
  /** An earlier call is not one that came next. */
  time: number;
  /** How many calls it has been followed through. */
  calls: number;
  hasEdits?: true;
}

/** What a projection keeps of a session. */
export interface Trail<Open extends Episode, Next extends Call> {
  open: Open[];
  /** The latest calls to arrive, in which a failure that arrives late finds those that came after it. */
  recent: Next[];
}

export interface Search<Open extends Episode, Next extends Call> {
  /** A session that has not recovered within this many calls has given up, or gone on to something else. */
  maxCalls: number;
  maxOpen: number;
  maxRecent: number;
  /** Looks at a call that came after the failure. True ends the episode. */
  examine(episode: Open, call: Next): boolean;
}

export function editsFiles({
  type,
  tool,
  command,
}: {
  type: string;
  tool: string;
  command?: string;
}): true | undefined {
  return (type === "tool.succeeded" && command === undefined && EDITING_TOOL.test(tool)) || undefined;
}

/** Takes in a session's next call. `opened` is the episode that it begins, if it is a failure worth following. */
export function followFailures<Open extends Episode, Next extends Call>(
  { open, recent }: Trail<Open, Next>,
  call: Next,
  opened: Open | undefined,
  { maxCalls, maxOpen, maxRecent, examine }: Search<Open, Next>,
): Trail<Open, Next> {
  const goesOn = (episode: Open, next: Next): boolean => {
    if (next.time < episode.time) return true;
    if (next.editsFiles) episode.hasEdits = true;
    return !examine(episode, next) && ++episode.calls < maxCalls;
  };
  const stillOpen = open.filter((episode) => goesOn(episode, call));
  // Calls of one millisecond stay in the order that they arrived in, since their ids say nothing.
  const later = opened ? recent.filter(({ time }) => time > call.time).sort((a, b) => a.time - b.time) : [];
  if (opened && later.every((next) => goesOn(opened, next))) stillOpen.push(opened);
  return {
    open: stillOpen.slice(-maxOpen),
    recent: maxRecent > 0 ? [...recent, call].slice(-maxRecent) : [],
  };
}
