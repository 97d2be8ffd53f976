/** The only file that knows xterm's private API. `xterm.test.ts` pins what it relies on. */
import { Unicode11Addon } from '@xterm/addon-unicode11';
import { Terminal, type IParser } from '@xterm/headless';
import type { Size } from '../../protocol/terminal';
import type { BufferState, Link, Modes, ScreenState, Style } from './state';

/** A cell is three words: content, foreground and background, the last two as in `Style`. */
export const CELL_WORDS = 3;
export const CODE_POINT = 0x1fffff;
export const COMBINED = 0x200000;
export const WIDTH_SHIFT = 22;
/** In a background word: the cell has an underline style or a link. */
export const EXTENDED = 0x10000000;

type Attributes = { fg: number; bg: number; extended: { _ext: number; _urlId: Link | 0 } };
type Charsets = (object | undefined)[];

/** One row of cells. The object stays with its content while the screen scrolls. */
export interface Row {
  readonly isWrapped: boolean;
}

interface Line extends Row {
  _data: Uint32Array;
  _isWrapped: boolean;
  _combined: Record<number, string>;
  _extendedAttrs: Record<number, Attributes['extended']>;
}

/** Rows are numbered from the oldest that xterm holds; the screen starts at `ybase`. */
export interface Grid {
  readonly x: number;
  readonly y: number;
  readonly ybase: number;
  readonly scrollTop: number;
  readonly scrollBottom: number;
  /** The row of the saved cursor, which xterm does not adjust when it drops rows. */
  savedY: number;
  readonly lines: { readonly length: number; get(index: number): Row };
}

interface XtermBuffer extends Grid {
  ybase: number;
  ydisp: number;
  lines: Grid['lines'] & {
    maxLength: number;
    trimStart(count: number): void;
    push(row: Row): void;
  };
  tabs: Record<number, boolean | undefined>;
  savedX: number;
  savedCurAttrData: Attributes;
  savedCharsets: Charsets;
  savedGlevel: number;
  savedOriginMode: boolean;
  savedWraparoundMode: boolean;
}

/** A report (0), change (1) or reset (2) of a colour. Indexes 256 to 258 are OSC 10 to 12. */
export type ColorRequest = { type: 0 | 1 | 2; index?: number; color?: [number, number, number] };

interface Core {
  buffers: Record<'normal' | 'alt' | 'active', XtermBuffer>;
  optionsService: { rawOptions: { scrollback: number; convertEol: boolean } };
  unicodeService: { wcwidth(codePoint: number): number };
  mouseStateService: { activeProtocol: string; activeEncoding: string };
  coreService: {
    isCursorHidden: boolean;
    decPrivateModes: { cursorStyle?: string; cursorBlink?: boolean; colorSchemeUpdates: boolean };
    kittyKeyboard: Record<'flags' | 'mainFlags' | 'altFlags', number> &
      Record<'mainStack' | 'altStack', number[]>;
  };
  _bufferService: { scroll: (erase: unknown, wrapped?: boolean) => void };
  _charsetService: { charsets: Charsets; glevel: number };
  _oscLinkService: { registerLink(link: Link): unknown; addLineToLink(): void };
  _inputHandler: {
    parse(data: string | Uint8Array): void;
    onColor(listener: (requests: ColorRequest[]) => void): void;
    _curAttrData: Attributes;
    _parser: { precedingJoinState: number };
  };
}

const MOUSE: Record<string, number> = { X10: 9, VT200: 1000, DRAG: 1002, ANY: 1003 };
const MOUSE_ENCODING: Record<string, number> = { SGR: 1006, SGR_PIXELS: 1016 };
const CURSOR_SHAPE: Record<string, number> = { block: 2, underline: 4, bar: 6 };
/** xterm keeps a buffer four times the size of the largest write, and starts with one this long. */
const PARSE_BYTES = 4096;

export const cellsOf = (row: Row): Uint32Array => (row as Line)._data;
export const combinedAt = (row: Row, x: number): string => (row as Line)._combined[x] ?? '';

/** Cells that were printed together share their underline and link. */
export const extensionChangesAt = (row: Row, x: number): boolean =>
  (row as Line)._extendedAttrs[x] !== (row as Line)._extendedAttrs[x - 1];

export function setWrapped(row: Row, wrapped: boolean): void {
  (row as Line)._isWrapped = wrapped;
}

function toStyle(fg: number, bg: number, extended?: Attributes['extended']): Style {
  const link = extended?._urlId || undefined;
  return { fg: fg | 0, bg: bg & ~EXTENDED, underline: extended?._ext ?? 0, link };
}

export function styleAt(row: Row, x: number): Style {
  const { _data, _extendedAttrs } = row as Line;
  const bg = _data[x * CELL_WORDS + 2]!;
  return toStyle(_data[x * CELL_WORDS + 1]!, bg, bg & EXTENDED ? _extendedAttrs[x] : undefined);
}

/** An xterm with the editor's options that parses each write before it returns. */
export class Xterm {
  private readonly terminal: Terminal;
  private readonly core: Core;
  private otherKeys = 0;

  constructor(size: Size, scrollback: number) {
    this.terminal = new Terminal({
      ...size,
      scrollback,
      allowProposedApi: true,
      logLevel: 'off',
      scrollOnEraseInDisplay: true,
      vtExtensions: { kittyKeyboard: true },
      windowOptions: { getWinSizeChars: true },
    });
    this.terminal.loadAddon(new Unicode11Addon());
    this.terminal.unicode.activeVersion = '11';
    this.core = (this.terminal as unknown as { _core: Core })._core;
    // xterm's table of links costs a marker for each row of each link. It only ever tests an id
    // for truth, so a link can be its own id, and goes when the last of its cells does.
    this.core._oscLinkService.registerLink = (link) => link;
    this.core._oscLinkService.addLineToLink = () => undefined;
    this.parser.registerCsiHandler({ prefix: '>', final: 'm' }, ([resource, level]) => {
      if (!resource || resource === 4) this.otherKeys = Number(level) || 0;
      return true;
    });
    this.parser.registerEscHandler({ final: 'c' }, () => {
      this.otherKeys = 0;
      return false;
    });
  }

  get cols(): number {
    return this.terminal.cols;
  }
  get rows(): number {
    return this.terminal.rows;
  }
  get parser(): IParser {
    return this.terminal.parser;
  }
  get events(): Pick<Terminal, 'onData' | 'onBell' | 'onTitleChange'> {
    return this.terminal;
  }
  get normal(): Grid {
    return this.core.buffers.normal;
  }
  get active(): Grid {
    return this.core.buffers.active;
  }
  get onAlternate(): boolean {
    return this.active !== this.normal;
  }

  write(data: Uint8Array | string): void {
    if (typeof data === 'string') return this.core._inputHandler.parse(data);
    for (let at = 0; at < data.length; at += PARSE_BYTES)
      this.core._inputHandler.parse(data.subarray(at, at + PARSE_BYTES));
  }

  /** Parses a query without a trace, since clients never see it. */
  ask(query: string): void {
    const { _parser } = this.core._inputHandler;
    const joinState = _parser.precedingJoinState;
    this.write(query);
    _parser.precedingJoinState = joinState;
  }

  onColor(listener: (requests: ColorRequest[]) => void): void {
    this.core._inputHandler.onColor(listener);
  }

  /** Calls `listener` just before the top row of the normal screen moves into the scrollback. */
  beforeScroll(listener: () => void): void {
    const { _bufferService: service, buffers } = this.core;
    const scroll = service.scroll.bind(service);
    service.scroll = (erase, wrapped) => {
      if (buffers.active === buffers.normal && buffers.normal.scrollTop === 0) listener();
      scroll(erase, wrapped);
    };
  }

  /** Swaps the rows above the normal screen for `rows`, with room for `capacity` of them. */
  setScrollback(rows: Row[], capacity: number): void {
    const buffer = this.core.buffers.normal;
    const { lines, ybase } = buffer;
    const screen = Array.from({ length: lines.length - ybase }, (_, y) => lines.get(ybase + y));
    lines.trimStart(lines.length);
    // Shrinking the list first lets go of the rows that it still refers to.
    lines.maxLength = 1;
    lines.maxLength = capacity + this.rows;
    this.core.optionsService.rawOptions.scrollback = capacity;
    for (const row of rows.concat(screen)) lines.push(row);
    buffer.savedY += rows.length - ybase;
    buffer.ybase = buffer.ydisp = rows.length;
  }

  resize({ cols, rows }: Size): void {
    this.terminal.resize(cols, rows);
  }

  charWidth(codePoint: number): number {
    return this.core.unicodeService.wcwidth(codePoint);
  }

  get pen(): Style {
    const { fg, bg, extended } = this.core._inputHandler._curAttrData;
    const style = toStyle(fg, bg, extended);
    // Restoring the cursor can leave a link open that no longer applies to what is printed.
    return bg & EXTENDED ? style : { ...style, link: undefined };
  }

  get modes(): Modes {
    const { coreService, mouseStateService: mouse, _charsetService: sets } = this.core;
    const { cursorStyle, cursorBlink, colorSchemeUpdates } = coreService.decPrivateModes;
    const { modes } = this.terminal;
    return {
      cursorKeys: modes.applicationCursorKeysMode,
      keypad: modes.applicationKeypadMode,
      origin: modes.originMode,
      wrap: modes.wraparoundMode,
      reverseWrap: modes.reverseWraparoundMode,
      insert: modes.insertMode,
      newline: this.core.optionsService.rawOptions.convertEol,
      cursorVisible: !coreService.isCursorHidden,
      focusReports: modes.sendFocusMode,
      bracketedPaste: modes.bracketedPasteMode,
      synchronized: modes.synchronizedOutputMode,
      schemeReports: colorSchemeUpdates,
      mouse: MOUSE[mouse.activeProtocol] ?? 0,
      mouseEncoding: MOUSE_ENCODING[mouse.activeEncoding] ?? 0,
      otherKeys: this.otherKeys,
      cursorShape: cursorStyle ? CURSOR_SHAPE[cursorStyle]! - Number(cursorBlink) : 0,
      charsets: Xterm.designators(sets.charsets),
      charsetLevel: sets.glevel,
    };
  }

  get state(): ScreenState {
    const { buffers, coreService, _inputHandler } = this.core;
    const { flags, mainFlags, altFlags, mainStack, altStack } = coreService.kittyKeyboard;
    const { onAlternate } = this;
    return {
      onAlternate,
      normal: this.bufferState(buffers.normal, [...mainStack, onAlternate ? mainFlags : flags]),
      alternate: this.bufferState(buffers.alt, [...altStack, onAlternate ? flags : altFlags]),
      modes: this.modes,
      pen: this.pen,
      justPrinted: _inputHandler._parser.precedingJoinState !== 0,
    };
  }

  dispose(): void {
    this.terminal.dispose();
  }

  private bufferState(buffer: XtermBuffer, keyboard: number[]): BufferState {
    const { x, y, scrollTop: top, scrollBottom: bottom, savedCurAttrData: pen } = buffer;
    const saved = {
      x: Math.min(buffer.savedX, this.cols - 1),
      y: Math.max(0, Math.min(buffer.savedY - buffer.ybase, this.rows - 1)),
      pen: toStyle(pen.fg, pen.bg),
      origin: buffer.savedOriginMode,
      wrap: buffer.savedWraparoundMode,
      charsets: Xterm.designators(buffer.savedCharsets),
      charsetLevel: buffer.savedGlevel,
    };
    const tabs = Object.keys(buffer.tabs).map(Number);
    return { x, y, top, bottom, saved, keyboard, tabs: tabs.filter((at) => at && at < this.cols) };
  }

  private static charsetNames: Map<object | undefined, string> | undefined;

  /** xterm holds a character set as a table, so each name is learned by selecting it once. */
  private static designators(charsets: Charsets): string {
    if (charsets.length === 0) return '';
    if (!Xterm.charsetNames) {
      const probe = new Xterm({ cols: 2, rows: 1 }, 0);
      Xterm.charsetNames = new Map();
      for (const name of '0A4CRQKYEZH=B') {
        probe.write(`\x1b(${name}`);
        Xterm.charsetNames.set(probe.core._charsetService.charsets[0], name);
      }
      probe.dispose();
    }
    return Array.from(charsets, (table) => Xterm.charsetNames?.get(table)).join('');
  }
}
