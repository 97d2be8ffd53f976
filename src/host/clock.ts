/** Milliseconds on a clock that every process of this machine shares, and that nobody can set. */
export function monotonicNow(): number {
  return Number(process.hrtime.bigint()) / 1e6;
}
