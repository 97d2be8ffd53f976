/** What a terminal holds besides its cells, as plain values that can be kept and compared. */

export interface Link {
  id?: string;
  uri: string;
}

/** Each number is a colour, in the low 26 bits, under flags. `style.ts` names the bits. */
export interface Style {
  fg: number;
  bg: number;
  underline: number;
  link: Link | undefined;
}

export interface Modes {
  cursorKeys: boolean;
  keypad: boolean;
  origin: boolean;
  wrap: boolean;
  reverseWrap: boolean;
  insert: boolean;
  newline: boolean;
  cursorVisible: boolean;
  focusReports: boolean;
  bracketedPaste: boolean;
  synchronized: boolean;
  schemeReports: boolean;
  /** Keys are sent as Windows key events, which ConPTY asks for. */
  win32Input: boolean;
  /** The number of the private mode that is on, or 0. */
  mouse: number;
  mouseEncoding: number;
  /** The level of modifyOtherKeys, which the editor ignores and other terminals do not. */
  otherKeys: number;
  /** The parameter of DECSCUSR. */
  cursorShape: number;
  /** The designators of G0 and up, as far as any has been chosen. */
  charsets: string;
  charsetLevel: number;
}

export interface SavedCursor extends Pick<Modes, 'origin' | 'wrap' | 'charsets' | 'charsetLevel'> {
  x: number;
  y: number;
  pen: Style;
}

/** What each of the two screens has of its own. */
export interface BufferState {
  /** Past the last column while a wrap is pending. */
  x: number;
  y: number;
  /** The first and last row of the scroll region. */
  top: number;
  bottom: number;
  tabs: number[];
  saved: SavedCursor;
  /** The kitty keyboard stack, with the current flags last. */
  keyboard: number[];
}

export interface ScreenState {
  onAlternate: boolean;
  normal: BufferState;
  alternate: BufferState;
  modes: Modes;
  pen: Style;
  /** A character came last, so a combining mark or a repeat would apply to it. */
  justPrinted: boolean;
}

export const PLAIN: Style = { fg: 0, bg: 0, underline: 0, link: undefined };

export const DEFAULT_MODES: Modes = {
  cursorKeys: false,
  keypad: false,
  origin: false,
  wrap: true,
  reverseWrap: false,
  insert: false,
  newline: false,
  cursorVisible: true,
  focusReports: false,
  bracketedPaste: false,
  synchronized: false,
  schemeReports: false,
  win32Input: false,
  mouse: 0,
  mouseEncoding: 0,
  otherKeys: 0,
  cursorShape: 0,
  charsets: '',
  charsetLevel: 0,
};

export const TAB_WIDTH = 8;

/** The state of a terminal that has just been reset. */
export function initialState(cols: number, rows: number): ScreenState {
  const buffer: BufferState = {
    x: 0,
    y: 0,
    top: 0,
    bottom: rows - 1,
    tabs: Array.from({ length: Math.ceil(cols / TAB_WIDTH) - 1 }, (_, i) => (i + 1) * TAB_WIDTH),
    saved: { x: 0, y: 0, pen: PLAIN, origin: false, wrap: true, charsets: '', charsetLevel: 0 },
    keyboard: [0],
  };
  return {
    onAlternate: false,
    normal: buffer,
    alternate: buffer,
    modes: DEFAULT_MODES,
    pen: PLAIN,
    justPrinted: false,
  };
}
