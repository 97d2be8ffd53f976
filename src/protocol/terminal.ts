import * as v from 'valibot';
import { LIMITS } from './limits';

/** A whole number within bounds, whose error names the thing and its range. */
export function wholeNumber(what: string, min: number, max: number): v.GenericSchema<number> {
  const message = `${what} must be a whole number from ${min} to ${max}`;
  return v.pipe(
    v.number(message),
    v.integer(message),
    v.minValue(min, message),
    v.maxValue(max, message),
  );
}

export interface Size {
  cols: number;
  rows: number;
}

export const DEFAULT_SIZE: Size = { cols: 80, rows: 24 };

export const sizeSchema: v.GenericSchema<Size> = v.pipe(
  v.object({
    cols: wholeNumber('Columns', 1, LIMITS.side),
    rows: wholeNumber('Rows', 1, LIMITS.side),
  }),
  v.check(
    ({ cols, rows }) => cols * rows <= LIMITS.cells,
    `Columns times rows must be at most ${LIMITS.cells}`,
  ),
);

export function sameSize(a: Size, b: Size): boolean {
  return a.cols === b.cols && a.rows === b.rows;
}

/** How much a pane remembers above its screen. Whichever cap is reached first applies. */
export interface HistoryLimits {
  lines: number;
  megabytes: number;
}

export const DEFAULT_HISTORY: HistoryLimits = { lines: 10_000, megabytes: 128 };

export const historyLimitsSchema = v.object({
  lines: wholeNumber('History lines', 0, LIMITS.historyLines),
  megabytes: wholeNumber('History megabytes', 1, LIMITS.historyMegabytes),
});

/** A colour in the form that terminals report it: `rgb:RRRR/GGGG/BBBB`. */
const colorSchema = v.pipe(v.string(), v.regex(/^rgb:[\da-f]{1,4}(\/[\da-f]{1,4}){2}$/i));

/** What a client learned by asking its own terminal. The backend answers programs from it. */
export const appearanceSchema = v.partial(
  v.object({
    foreground: colorSchema,
    background: colorSchema,
    cursor: colorSchema,
    /** The palette from index 0 up. Colours that are left out keep xterm's defaults. */
    palette: v.pipe(v.array(colorSchema), v.maxLength(256)),
    /** One cell, in pixels. */
    cell: v.object({
      width: wholeNumber('Cell width', 1, 1000),
      height: wholeNumber('Cell height', 1, 1000),
    }),
    /** The terminal's answer to XTVERSION, such as `xterm.js(6.1.0)`. */
    version: v.pipe(v.string(), v.regex(/^[ -~]{1,100}$/)),
  }),
);

export type Appearance = v.InferOutput<typeof appearanceSchema>;

/** What the shell's marks say that it is doing. It is `none` before any mark, and after an `exec`. */
export type ShellPhase = 'none' | 'prompt' | 'command';

/**
 * Where a pane's text lies, in logical lines: a wrapped line counts once. Numbers start at 0 with
 * the pane's first line, and a line keeps its number as it moves into history.
 */
export interface TextRange {
  /** The oldest line still held. */
  first: number;
  /** The first line on the normal screen. Lines before it are settled. */
  screen: number;
  /** One past the last line. While the alternate screen is up, its lines come last. */
  end: number;
}
