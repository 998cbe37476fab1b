/** Settles as `work` does, or as `onTimeout` does after `ms`. The work itself is not cancelled. */
export function withDeadline<Result>(
  work: Promise<Result>,
  ms: number,
  onTimeout: () => Result,
): Promise<Result> {
  return new Promise((resolve, reject) => {
    const expire = (): void => {
      try {
        resolve(onTimeout());
      } catch (error) {
        reject(error);
      }
    };
    // Timers run before I/O is polled. If the host held the event loop, an answer may be waiting.
    const timer = setTimeout(() => setImmediate(expire), ms);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
