export const EXIT = {
  error: 1,
  usage: 2,
  /** As timeout(1) has it. */
  timedOut: 124,
} as const;
