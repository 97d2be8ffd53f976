export const REPORT_FOCUS = '\x1b[?1004h';
export const STOP_FOCUS_REPORTS = '\x1b[?1004l';

const ESC = 0x1b;

/** A private mode list with 1004 in it, a full reset or a soft reset. */
const SWITCH = /\x1b(?:\[\?(?:\d*;)*1004(?:;\d*)*([hl])|c|\[!p)/g;

/** Whether this output leaves focus reports on or off. Undefined if it does not touch them. */
export function focusModeAfter(output: Buffer): boolean | undefined {
  if (!output.includes(ESC)) return undefined;
  let mode: boolean | undefined;
  for (const [, letter] of output.toString('latin1').matchAll(SWITCH)) mode = letter === 'h';
  return mode;
}
