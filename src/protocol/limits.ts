const KB = 1024;
const MB = 1024 * KB;

/** Every stated limit. Each is far above real use, and input past one is refused at once. */
export const LIMITS = {
  /** Running panes. Each costs two descriptors and a thread. */
  panes: 512,
  connections: 256,
  /** Open attachments and text watches on one connection. */
  channels: 1024,
  /** Requests that one connection may leave unanswered, such as waits. */
  pendingRequests: 4096,
  frameBytes: 4 * MB,
  /** Input that one pane's program has not read yet. Clients send a large paste in pieces. */
  pendingInputBytes: 16 * MB,
  /** A write fails after this long without the program reading any of it. */
  inputStallMs: 5000,
  nameLength: 256,
  messageLength: 1024,
  /** The notes that clients keep with one pane, as JSON. */
  metaBytes: 64 * KB,
  /** Columns or rows. The kernel's window size is 16 bits wide, and ConPTY's is signed. */
  side: 32767,
  /** Columns times rows. A cell costs 12 bytes on each of two screens. */
  cells: 1_000_000,
  /** For how long closed panes can be reopened, and how much memory they may take together. */
  reopenableMs: 10 * 60 * 1000,
  reopenableBytes: 64 * MB,
  historyLines: 1_000_000,
  historyMegabytes: 1024,
} as const;

/** A timer holds 31 bits of milliseconds. Given more, it fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;
