/** Aborts on the first SIGINT or SIGTERM. A second one ends the process at once, as by default. */
export function untilInterrupted(): AbortSignal {
  const controller = new AbortController();
  const stop = (): void => {
    // Not at once: the locks' library ends the process if it finds itself the only listener.
    setImmediate(() => process.off("SIGINT", stop).off("SIGTERM", stop));
    controller.abort();
  };
  process.on("SIGINT", stop).on("SIGTERM", stop);
  return controller.signal;
}
