import { gunzipSync } from "node:zlib";
import { messageOf } from "@afterloop/events";

type Decompress = (input: Buffer) => Buffer;

/** Java clients wrap snappy blocks in this framing; librdkafka sends one bare block. */
const XERIAL_MAGIC = Buffer.from("\x82SNAPPY\0", "latin1");
const XERIAL_HEADER_BYTES = 16;

async function loadSnappy(): Promise<Decompress> {
  const { uncompressSync } = await import("snappy");
  return (input) => {
    if (!input.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return uncompressSync(input) as Buffer;
    const blocks: Buffer[] = [];
    for (let start = XERIAL_HEADER_BYTES; start < input.length; ) {
      const end = start + 4 + input.readUInt32BE(start);
      blocks.push(uncompressSync(input.subarray(start + 4, end)) as Buffer);
      start = end;
    }
    return Buffer.concat(blocks);
  };
}

async function loadZstd(): Promise<Decompress> {
  const zstd = await import("fzstd");
  return (input) => {
    const output = zstd.decompress(input);
    return Buffer.from(output.buffer, output.byteOffset, output.byteLength);
  };
}

/** By the number that a record batch names its compression with. */
const LOADERS: Record<number, () => Promise<Decompress>> = {
  1: async () => gunzipSync,
  2: loadSnappy,
  3: async () => (await import("lz4-napi")).decompressFrameSync,
  4: loadZstd,
};
const loaded: Record<number, Decompress | undefined> = {};

export async function decompress(type: number, input: Buffer): Promise<Buffer> {
  loaded[type] ??= await LOADERS[type]?.();
  const codec = loaded[type];
  if (!codec) throw new Error(`a record batch has the unknown compression type ${type}`);
  try {
    return codec(input);
  } catch (cause) {
    throw new Error(`the broker sent a record batch that cannot be decompressed: ${messageOf(cause)}`);
  }
}
