/**
 * The private parts of xterm.js that this folder uses. No file outside it may import this one, and
 * `xterm.test.ts` fails when an upgrade moves any of them.
 */
import type { Link } from '../state';

/** A cell is three words: content, foreground and background, the last two as in `Style`. */
export const CELL_WORDS = 3;
export const CODE_POINT = 0x1fffff;
/** In a content word: the cell's text is longer than one code point, and is kept apart. */
export const COMBINED = 0x200000;
export const WIDTH_SHIFT = 22;
/** In a background word: the cell has an underline style or a link. */
export const EXTENDED = 0x10000000;

export interface ExtendedAttributes {
  _ext: number;
  _urlId: Link | 0;
  clone(): ExtendedAttributes;
}

export interface Attributes {
  fg: number;
  bg: number;
  extended: ExtendedAttributes;
}

/** The tables of G0 to G3. ASCII has none. */
export type Charsets = (object | undefined)[];

export interface BufferLine {
  readonly isWrapped: boolean;
  readonly length: number;
  _data: Uint32Array;
  _isWrapped: boolean;
  _cacheValid: boolean;
  _combined: Record<number, string>;
  _extendedAttrs: Record<number, ExtendedAttributes>;
  resize(cols: number, fill: unknown): void;
  copyCellsFrom(source: BufferLine, from: number, to: number, count: number, back: boolean): void;
}

export interface XtermBuffer {
  x: number;
  y: number;
  ybase: number;
  ydisp: number;
  scrollTop: number;
  scrollBottom: number;
  lines: {
    readonly length: number;
    maxLength: number;
    get(index: number): BufferLine;
    trimStart(count: number): void;
    push(row: BufferLine): void;
  };
  tabs: Record<number, boolean | undefined>;
  savedX: number;
  savedY: number;
  savedCurAttrData: Attributes;
  savedCharsets: Charsets;
  savedGlevel: number;
  savedOriginMode: boolean;
  savedWraparoundMode: boolean;
  getNullCell(): unknown;
  getBlankLine(attributes: undefined, wrapped: boolean): BufferLine;
}

/** A report (0), change (1) or reset (2) of a colour. Indexes 256 to 258 are OSC 10 to 12. */
export type ColorRequest = { type: 0 | 1 | 2; index?: number; color?: [number, number, number] };

type PrintHandler = (codePoints: Uint32Array, start: number, end: number) => void;

export interface Core {
  buffers: Record<'normal' | 'alt' | 'active', XtermBuffer> & { activateAltBuffer(): void };
  optionsService: { rawOptions: { scrollback: number; convertEol: boolean } };
  unicodeService: { wcwidth(codePoint: number): number };
  mouseStateService: { activeProtocol: string; activeEncoding: string };
  coreService: {
    isCursorHidden: boolean;
    modes: { insertMode: boolean };
    decPrivateModes: { cursorStyle?: string; cursorBlink?: boolean; colorSchemeUpdates: boolean };
    kittyKeyboard: Record<'flags' | 'mainFlags' | 'altFlags', number> &
      Record<'mainStack' | 'altStack', number[]>;
  };
  _bufferService: { cols: number; scroll: (erase: unknown, wrapped?: boolean) => void };
  _charsetService: {
    charset: object | undefined;
    charsets: Charsets;
    glevel: number;
    setgCharset(slot: number, table: object | undefined): void;
    setgLevel(level: number): void;
  };
  _oscLinkService: { registerLink(link: Link): unknown; addLineToLink(): void };
  _inputHandler: {
    parse(data: string | Uint8Array): void;
    print: PrintHandler;
    lineFeed(): void;
    onColor(listener: (requests: ColorRequest[]) => void): void;
    _curAttrData: Attributes;
    _parser: { precedingJoinState: number; setPrintHandler(handler: PrintHandler): void };
  };
}

/** Replaces all the rows of a buffer, with room for `capacity` of them. */
export function replaceLines({ lines }: XtermBuffer, rows: BufferLine[], capacity: number): void {
  lines.trimStart(lines.length);
  // Shrinking the list first lets go of the rows that it still refers to.
  lines.maxLength = 1;
  lines.maxLength = capacity;
  for (const row of rows) lines.push(row);
}
