import { lessonIdOf, signatureOf } from "@afterloop/failures";
import { expect, it } from "vitest";
import { adviceFor } from "./advise.js";

const failureIn = (home) => ({
  tool: "Bash",
  command: `env ${home}/bin/tool --check`,
  error: `env: ${home}/bin/tool: No such file or directory`,
});

it.for(["~", "/home/jo"])("advice on a failure that was logged with %s follows the live one", (home) => {
  const { id, kind } = signatureOf(failureIn(home));
  expect(kind).toBe("command_not_found");
  const advice = [{ id: lessonIdOf(id), count: 2, text: "Build it first." }];
  expect(adviceFor(failureIn("/home/jo"), advice, { project: "p", holdout: 0 })?.mistakes).toEqual([id]);
});
