export function counted(count: number, noun: string): string {
  // Formatting for a locale is slow, and leaves a small whole number as it is.
  const isPlain = Number.isInteger(count) && count >= 0 && count < 1000;
  return `${isPlain ? count : count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}
