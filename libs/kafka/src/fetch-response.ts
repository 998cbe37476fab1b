export const OFFSET_OUT_OF_RANGE = 1;

export interface FetchedPartition {
  partition: number;
  errorCode: number;
  /** Where the partition ends for a reader of committed records. */
  end: number;
  /** The aborted transactions that overlap `bytes`, in no order. */
  aborted: { producerId: bigint; firstOffset: number }[];
  /** Record batches, of which the last may be cut short. Not a copy. */
  bytes: Buffer;
}

interface FetchResponse {
  throttleMs: number;
  errorCode: number;
  partitions: FetchedPartition[];
}

/** Versions 4 to 11, by https://kafka.apache.org/protocol#The_Messages_Fetch. */
export function parseFetchResponse(bytes: Buffer, version: number): FetchResponse {
  let at = 0;
  const pass = (length: number): number => {
    at += length;
    return at - length;
  };
  const int16 = (): number => bytes.readInt16BE(pass(2));
  const int32 = (): number => bytes.readInt32BE(pass(4));
  const int64 = (): bigint => bytes.readBigInt64BE(pass(8));
  const array = <Entry>(read: () => Entry): Entry[] => Array.from({ length: Math.max(0, int32()) }, read);

  const readPartition = (): FetchedPartition => {
    const [partition, errorCode, _highWatermark, end] = [int32(), int16(), int64(), Number(int64())];
    const _logStartOffset = version >= 5 && int64();
    const aborted = array(() => ({ producerId: int64(), firstOffset: Number(int64()) }));
    const _preferredReplica = version >= 11 && int32();
    const start = pass(Math.max(0, int32()));
    return { partition, errorCode, end, aborted, bytes: bytes.subarray(start, at) };
  };

  const throttleMs = int32();
  const [errorCode, _sessionId] = version >= 7 ? [int16(), int32()] : [0];
  const topics = array(() => {
    const _name = pass(int16());
    return array(readPartition);
  });
  return { throttleMs, errorCode, partitions: topics.flat() };
}
