import * as v from 'valibot';
import { ignorable } from './capability';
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

const pixelsSchema = wholeNumber('Pixels', 1, 1_000_000);

/** What a terminal can do, from its answers. Whatever is left out, it cannot. */
const abilitiesSchema = v.partial(
  v.object({
    /** The parameters of its primary device attributes. 4 stands for sixel images. */
    attributes: v.pipe(v.array(wholeNumber('Attribute', 0, 65535)), v.maxLength(64)),
    /** Its text area in pixels, when it had this many cells. A cell's size may be a fraction. */
    pixels: v.object({ width: pixelsSchema, height: pixelsSchema }),
    cells: sizeSchema,
    /** Its answers to DECRQM, by the number of the private mode. */
    modes: v.record(v.pipe(v.string(), v.regex(/^\d{1,4}$/)), wholeNumber('Mode state', 0, 4)),
    /** Its answer to DECRQSS for the cursor's style. */
    cursorStyle: wholeNumber('Cursor style', 0, 6),
    kittyKeyboard: v.boolean(),
    kittyGraphics: v.boolean(),
    colorSchemeQuery: v.boolean(),
    /** How many colours a sixel image may have. */
    sixelColors: wholeNumber('Sixel colours', 0, 65536),
    /** The scale in its answer to iTerm2's ReportCellSize. */
    pixelRatio: v.pipe(v.number(), v.minValue(0.1), v.maxValue(100)),
    /** What follows `p=?` in its answer to the query for OSC 99 notifications. */
    notifications: v.pipe(v.string(), v.regex(/^[ -~]{0,400}$/)),
  }),
);

export type Abilities = v.InferOutput<typeof abilitiesSchema>;

/** What a client learned by asking its own terminal. The backend answers programs from it. */
export const appearanceSchema = v.object({
  ...v.partial(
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
  ).entries,
  /** Without it, the backend answers as the editor's terminal does with its default settings. */
  abilities: ignorable(v.optional(abilitiesSchema)),
});

export type Appearance = v.InferOutput<typeof appearanceSchema>;

/** The text area in pixels at a size in cells, if the terminal has told how large its cells are. */
export function pixelSize(
  { cell, abilities: { pixels, cells } = {} }: Appearance,
  { cols, rows }: Size,
): { width: number; height: number } | undefined {
  const exact = pixels &&
    cells && { width: pixels.width / cells.cols, height: pixels.height / cells.rows };
  const one = exact ?? cell;
  return one && { width: Math.round(cols * one.width), height: Math.round(rows * one.height) };
}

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
