export interface HookFlags {
  project?: string;
  data?: string;
  config?: string;
  /** The hook is installed in the home folder, and so runs in strangers' repositories too. */
  user?: boolean;
  now?: number;
}

/** The fields of `hookSpecificOutput`, if there is anything to say. */
export type HookAnswer = Record<string, unknown> | undefined;
