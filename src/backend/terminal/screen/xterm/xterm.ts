/** The adapter for xterm.js. Only this folder knows its private API. */
import { Unicode11Addon } from '@xterm/addon-unicode11';
import { Terminal, type IParser } from '@xterm/headless';
import type { Size } from '../../../../protocol/terminal';
import type { BufferState, Modes, ScreenState, Style } from '../state';
import { toStyle, type Row } from './cells';
import { designatorsOf } from './charsets';
import { dumpCore, loadCore, type CoreDump } from './dump';
import { installFastPrint } from './fast-print';
import {
  EXTENDED,
  replaceLines,
  type BufferLine,
  type ColorRequest,
  type Core,
  type XtermBuffer,
} from './internals';

export type { ColorRequest };
export type XtermDump = CoreDump & { otherKeys: number };

/** A place on the screen. */
export interface Cell {
  x: number;
  y: number;
}

/** One of the two screens. Rows are numbered from the oldest that xterm holds. */
export interface Grid extends Readonly<Cell> {
  /** The number of the screen's top row. */
  readonly ybase: number;
  readonly scrollTop: number;
  readonly scrollBottom: number;
  readonly savedX: number;
  /** The row of the saved cursor, which xterm does not adjust when it drops rows. */
  savedY: number;
  readonly lines: { readonly length: number; get(index: number): Row };
}

export function rowsOf(grid: Grid, from = 0, to = grid.lines.length): Row[] {
  return Array.from({ length: to - from }, (_, index) => grid.lines.get(from + index));
}

/** xterm takes any narrower size for this one, so that a wide character always fits. */
export const MIN_COLS = 2;

const MOUSE: Record<string, number> = { X10: 9, VT200: 1000, DRAG: 1002, ANY: 1003 };
const MOUSE_ENCODING: Record<string, number> = { SGR: 1006, SGR_PIXELS: 1016 };
const CURSOR_SHAPE: Record<string, number> = { block: 2, underline: 4, bar: 6 };
/** xterm keeps a buffer four times the size of the largest write, and starts with one this long. */
const PARSE_BYTES = 4096;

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
      vtExtensions: { kittyKeyboard: true, win32InputMode: true },
      windowOptions: { getWinSizeChars: true },
    });
    this.terminal.loadAddon(new Unicode11Addon());
    this.terminal.unicode.activeVersion = '11';
    this.core = (this.terminal as unknown as { _core: Core })._core;
    installFastPrint(this.core);
    // xterm keeps a marker for each row of each link (OscLinkService.ts), which makes output with
    // many links 25 times slower. It only ever tests a link's id for truth, so the link can be its
    // own id, and is then freed with the last of its cells.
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

  /** Parses a query. Clients never see it, so a combining mark must still join what came before. */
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

  /** Drops the rows above the normal screen. */
  dropScrollback(): void {
    const buffer = this.core.buffers.normal;
    const { lines, ybase } = buffer;
    replaceLines(buffer, rowsOf(buffer, ybase) as BufferLine[], lines.maxLength);
    buffer.savedY -= ybase;
    buffer.ybase = buffer.ydisp = 0;
  }

  /** Resizes all but the normal screen, which is left with no rows until `setRows` gives it some. */
  resize({ cols, rows }: Size): void {
    const { normal } = this.core.buffers;
    replaceLines(normal, [], normal.lines.maxLength);
    // xterm widens every row before it drops any (Buffer.resize), so from a tall screen to a wide
    // one it would need gigabytes.
    if (rows < this.rows) this.terminal.resize(this.cols, rows);
    this.terminal.resize(cols, rows);
  }

  /** Gives the normal screen its rows, after those that are to be above it, and its cursors. */
  setRows(rows: Row[], cursor: Cell, saved: Cell): void {
    const buffer = this.core.buffers.normal;
    const ybase = rows.length - this.rows;
    const { scrollback } = this.core.optionsService.rawOptions;
    replaceLines(buffer, rows as BufferLine[], this.rows + scrollback);
    Object.assign(buffer, cursor, { ybase, ydisp: ybase, scrollTop: 0 });
    Object.assign(buffer, { savedX: saved.x, savedY: ybase + saved.y });
  }

  /** Moves the cursor as the editor's image add-on does: down by line feeds, and then to a column. */
  skipImage(rows: number, x: number): void {
    for (let row = 1; row < rows; row++) this.core._inputHandler.lineFeed();
    this.core.buffers.active.x = Math.min(x, this.cols);
  }

  /** Moves the cursor up, whatever the modes are. */
  moveUp(rows: number): void {
    const { active } = this.core.buffers;
    active.y = Math.max(0, active.y - rows);
  }

  blankRow(wrapped: boolean): Row {
    return this.core.buffers.normal.getBlankLine(undefined, wrapped);
  }

  /** Cuts or pads a row to the present width. */
  fitRow(row: Row): Row {
    (row as BufferLine).resize(this.cols, this.core.buffers.normal.getNullCell());
    return row;
  }

  /** All of the state, including what no sequence can set. */
  dump(): XtermDump {
    return { ...dumpCore(this.core), otherKeys: this.otherKeys };
  }

  /** Expects a new terminal of the size that was dumped. */
  load(dump: XtermDump): void {
    loadCore(this.core, dump);
    this.otherKeys = dump.otherKeys;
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
      win32Input: modes.win32InputMode,
      mouse: MOUSE[mouse.activeProtocol] ?? 0,
      mouseEncoding: MOUSE_ENCODING[mouse.activeEncoding] ?? 0,
      otherKeys: this.otherKeys,
      cursorShape: cursorStyle ? CURSOR_SHAPE[cursorStyle]! - Number(cursorBlink) : 0,
      charsets: designatorsOf(sets.charsets),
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
      charsets: designatorsOf(buffer.savedCharsets),
      charsetLevel: buffer.savedGlevel,
    };
    const tabs = Object.keys(buffer.tabs).map(Number);
    return { x, y, top, bottom, saved, keyboard, tabs: tabs.filter((at) => at && at < this.cols) };
  }
}
