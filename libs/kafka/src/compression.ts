import kafkajs from "kafkajs";

/** Java clients wrap snappy blocks in this framing; librdkafka sends one bare block. */
const XERIAL_MAGIC = Buffer.from("\x82SNAPPY\0", "latin1");
const XERIAL_HEADER_BYTES = 16;

async function decompressSnappy(input: Buffer): Promise<Buffer> {
  const { uncompressSync } = await import("snappy");
  if (!input.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return uncompressSync(input) as Buffer;
  const blocks: Buffer[] = [];
  for (let start = XERIAL_HEADER_BYTES; start < input.length; ) {
    const end = start + 4 + input.readUInt32BE(start);
    blocks.push(uncompressSync(input.subarray(start + 4, end)) as Buffer);
    start = end;
  }
  return Buffer.concat(blocks);
}

async function decompressLz4(input: Buffer): Promise<Buffer> {
  return (await import("lz4-napi")).decompressFrame(input);
}

async function decompressZstd(input: Buffer): Promise<Buffer> {
  const output = (await import("fzstd")).decompress(input);
  return Buffer.from(output.buffer, output.byteOffset, output.byteLength);
}

/** kafkajs knows only gzip. Its table is global, so a codec that the host program registered is kept. */
export function registerDecompressors(): void {
  const { CompressionCodecs, CompressionTypes } = kafkajs;
  const decompressors = [
    [CompressionTypes.Snappy, decompressSnappy],
    [CompressionTypes.LZ4, decompressLz4],
    [CompressionTypes.ZSTD, decompressZstd],
  ] as const;
  for (const [type, decompress] of decompressors) {
    try {
      CompressionCodecs[type]();
    } catch {
      CompressionCodecs[type] = () => ({ decompress });
    }
  }
}
