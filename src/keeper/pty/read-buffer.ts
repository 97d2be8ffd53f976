/** One buffer serves every pane, since a read is taken before the next begins. */
export const readBuffer = Buffer.allocUnsafeSlow(64 * 1024);

/** Exactly the most that Linux hands over in one read of a PTY. */
const snugBuffer = readBuffer.subarray(0, 4095);

/** How long all floods together may keep the event loop from another pane's keys. */
const TURN_MS = 1;

let turnStart: number | undefined;

/**
 * The buffer for the read after one of this length. libuv goes back to its event loop after a read
 * that leaves room, and reads again at once after one that does not, which is far cheaper in a flood.
 */
export function bufferAfter(bytes: number): Buffer {
  if (bytes < snugBuffer.length) return readBuffer;
  if (turnStart === undefined) setImmediate(() => (turnStart = undefined));
  const now = performance.now();
  turnStart ??= now;
  return now - turnStart < TURN_MS ? snugBuffer : readBuffer;
}
