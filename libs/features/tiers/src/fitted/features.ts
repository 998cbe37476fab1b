// A text as the hashes of its words and pairs of words, and a few measures of its size. No word can be read back.
export const BUCKETS = 2 ** 17;
export const MEASURES = 4;
/** Of a longer text, only the size counts past this. */
const MAX_TOKENS = 250;
const MAX_LENGTH = 20_000;

export interface Features {
  /** Each once. It is overwritten by the next call. */
  buckets: Uint32Array;
  measures: number[];
}

const found = new Uint32Array(2 * MAX_TOKENS);
const seenIn = new Float64Array(BUCKETS);
let calls = 0;

const mixed = (hash: number, code: number): number => Math.imul(hash ^ code, 0x01000193);

/** A word is a run of letters or of digits, or one character of a script that has no spaces, or one sign. */
export function featuresOf(text: string): Features {
  const call = ++calls;
  let [count, tokens, numbers, stops, word, previous] = [0, 0, 0, 0, 0, 1];
  const add = (hash: number): void => {
    const bucket = (hash ^ (hash >>> 15)) & (BUCKETS - 1);
    if (seenIn[bucket] !== call) found[count++] = bucket;
    seenIn[bucket] = call;
  };
  const endWord = (): void => {
    if (word !== 0 && tokens++ < MAX_TOKENS) {
      add(word);
      add(mixed(Math.imul(previous, 0x9e3779b1), word));
      previous = word;
    }
    word = 0;
  };
  const start = text.slice(0, MAX_LENGTH).toLowerCase();
  for (let index = 0; index < start.length; index++) {
    const code = start.charCodeAt(index);
    const isDigit = code >= 48 && code <= 57;
    if (isDigit && word === 0) numbers++;
    if (isDigit || (code >= 97 && code <= 122) || (code >= 0xc0 && code < 0xe00)) {
      word = mixed(word || 0x811c9dc5, code);
      continue;
    }
    endWord();
    if (code <= 32) continue;
    if (code === 46 || code === 44 || code === 63) stops++;
    word = mixed(0x811c9dc5, code);
    endWord();
  }
  endWord();
  return {
    buckets: found.subarray(0, count),
    measures: [text.length, tokens, numbers, stops].map(Math.log1p),
  };
}
