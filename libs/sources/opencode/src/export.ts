import {
  type Fields,
  fieldsOf,
  integerOf,
  listOf,
  type Outcome,
  SKIPPED,
  stringOf,
  Transcript,
  textOf,
} from "@afterloop/importers";

const STOPPED = /^(Tool execution aborted|The user (rejected|dismissed|has specified a rule))/;

/** What `opencode export` writes: one document for a session. */
export class OpenCodeExport extends Transcript {
  read({ info, messages }: Fields): Fields[] {
    const { id, directory } = fieldsOf(info);
    const session = stringOf(id);
    this.origin ??= { cwd: stringOf(directory) };
    return listOf(messages).flatMap(({ info: about, parts }) =>
      listOf(parts).flatMap((part) =>
        session && part.type === "tool" ? this.#readCall(session, part, fieldsOf(about)) : [],
      ),
    );
  }

  #readCall(
    session: string,
    { id: record, tool, callID, state }: Fields,
    { modelID, path }: Fields,
  ): Fields[] {
    const { status, input, time } = fieldsOf(state);
    const [{ command, workdir }, { start, end }] = [fieldsOf(input), fieldsOf(time)];
    const isShell = tool === "bash";
    const call = {
      session,
      id: String(callID),
      harness: "opencode",
      model: stringOf(modelID),
      startedAt: start,
      tool: isShell ? "Bash" : String(tool),
      command: isShell ? stringOf(command) : undefined,
      record: record ?? start,
      cwd: stringOf(workdir ?? fieldsOf(path).cwd),
    };
    this.begin(call);
    return status === "completed" || status === "error"
      ? this.end(call, outcomeOf(fieldsOf(state), isShell), end)
      : [];
  }
}

function outcomeOf({ status, output, error, metadata }: Fields, isShell: boolean): Outcome {
  if (status === "completed") return { output: textOf(output), exitCode: integerOf(fieldsOf(metadata).exit) };
  // A shell call with an error never ran: its arguments were wrong, or a plugin or the user refused it.
  const isStopped = STOPPED.test(textOf(error)) || (isShell && !textOf(error).includes("invalid arguments"));
  return isStopped ? { skipped: SKIPPED.stopped } : { error: textOf(error) };
}
