// Damaged input gives a result or a plain error: never a crash or a hang.
import { createRequire } from "node:module";
import { signatureOf } from "@afterloop/failures";
import { expect, it } from "vitest";
import { batchOf } from "../libs/kafka/src/record-batch.js";
import { seeded } from "./support/random.js";

const random = seeded(Number(process.env.AFTERLOOP_SEED ?? 1));
const below = (limit) => Math.floor(random() * limit);
const pick = (list) => list[below(list.length)];

function damaged(bytes) {
  const copy = Buffer.from(bytes.subarray(0, pick([bytes.length, bytes.length, below(bytes.length)])));
  for (let left = 1 + below(4); left > 0; left--)
    copy[below(copy.length)] = pick([0, 1, 0x7f, 0x80, 0xff, below(256)]);
  return copy;
}

it("record batches", async () => {
  const require = createRequire(import.meta.url);
  const [{ RecordBatch }, Record] = ["v0", "record/v0"].map((path) =>
    require(`kafkajs/src/protocol/recordBatch/${path}`),
  );
  const values = ["", "one", "x".repeat(300), null];
  const records = values.map((value, offsetDelta) =>
    Record({ offsetDelta, key: "k", value, headers: offsetDelta ? { a: "b" } : {} }),
  );
  const { buffer } = await RecordBatch({ records, lastOffsetDelta: 3 });
  const read = (bytes) =>
    batchOf({ partition: 0, aborted: [], bytes }, { from: 0, maxBytes: 1e6, unwanted: new Set([7]) });
  expect((await read(buffer)).records.map(({ value }) => value?.toString() ?? null)).toEqual(values);

  const outcomes = new Set();
  for (let left = 20_000; left > 0; left--) {
    const bytes = damaged(Buffer.concat([buffer, buffer]));
    const sizeOf = ({ records }) =>
      records.reduce((sum, { key, value }) => sum + (key?.length ?? 0) + (value?.length ?? 0), 0);
    outcomes.add(
      await read(bytes).then(
        (batch) => (sizeOf(batch) <= bytes.length ? "read" : "grew"),
        ({ name }) => name,
      ),
    );
  }
  expect([...outcomes].sort()).toEqual(["AfterloopError", "Error", "read"]);
});

it("signatures", () => {
  const pieces =
    `git|npm run|cd a &&|sudo|X=1|-x|--|"|'|\\|$(|)|\`|<<EOF|>|2>&1|;|&|{|*|\n|\r|\0|\x1b[31m|\ud800|💥|__proto__|constructor|/a/b.ts:1:2|error:|command not found|No such file or directory|unknown option|Traceback`.split(
      "|",
    );
  const text = () =>
    Array.from({ length: below(14) }, () => pick([...pieces, "|"])).join(pick([" ", " ", ""]));
  for (let left = 2000; left > 0; left--) {
    const failure = {
      tool: pick(["Bash", "Bash", "PowerShell", "Edit", "constructor"]),
      command: text(),
      error: text(),
      exit_code: pick([0, 1, 127, undefined]),
    };
    const signature = signatureOf(failure);
    expect([signature.id, signatureOf({ ...failure })], JSON.stringify(failure)).toEqual([
      expect.stringMatching(/^[0-9a-f]{8}$/),
      signature,
    ]);
  }
});
