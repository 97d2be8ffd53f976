import { StringDecoder } from 'node:string_decoder';
import { Unicode11Addon } from '@xterm/addon-unicode11';
import { Terminal } from '@xterm/headless';

/** The editor's default. */
export const SCROLLBACK = 1000;

/**
 * A stock xterm with the editor's options, which shares no code with the backend. It stands for
 * the built-in terminal when fed raw output, and for a client's when fed an attachment.
 */
export class Reference {
  terminal;
  core;
  title = '';
  bells = 0;
  replies = [];
  clipboard = [];
  /** The shell's marks as they arrived, each with a marker at its row. */
  marks = [];
  colors = new Map();
  decoder = new StringDecoder();

  constructor({ cols, rows }, scrollback = SCROLLBACK) {
    const terminal = (this.terminal = new Terminal({
      cols,
      rows,
      scrollback,
      allowProposedApi: true,
      logLevel: 'off',
      scrollOnEraseInDisplay: true,
      vtExtensions: { kittyKeyboard: true },
      windowOptions: { getWinSizePixels: true, getCellSizePixels: true, getWinSizeChars: true },
    }));
    terminal.loadAddon(new Unicode11Addon());
    terminal.unicode.activeVersion = '11';
    this.core = terminal._core;
    terminal.onTitleChange((title) => (this.title = title));
    terminal.onBell(() => this.bells++);
    terminal.onData((data) => this.replies.push(data));
    terminal.parser.registerOscHandler(52, (data) => this.clipboard.push(data) > 0);
    for (const code of [133, 633])
      terminal.parser.registerOscHandler(code, (data) => {
        this.marks.push({
          data,
          x: terminal.buffer.active.cursorX,
          row: terminal.registerMarker(),
        });
        return true;
      });
    // xterm forgets a link's target with the row that it was opened on, even while it is open.
    this.core._oscLinkService._removeMarkerFromLink = () => {};
    // Only a terminal in a browser has a theme and a focus, so their effects are followed here.
    this.core._inputHandler.onRequestSendFocus(() => this.replies.push('\x1b[I'));
    this.core._inputHandler.onColor((requests) => {
      for (const { type, index, color } of requests) {
        if (type === 0) this.replies.push(`colour ${index}`);
        else if (type === 1) this.colors.set(index, color.join());
        else if (index !== undefined) this.colors.delete(index);
        else for (const key of this.colors.keys()) if (key < 256) this.colors.delete(key);
      }
    });
  }

  /** Takes text, bytes or a list of them, decoded as the editor decodes its PTY. */
  write(data) {
    for (const part of [data].flat())
      this.core._inputHandler.parse(typeof part === 'string' ? part : this.decoder.write(part));
    return this;
  }

  resize({ cols, rows }) {
    this.terminal.resize(cols, rows);
  }

  /** The logical lines of the normal screen and its scrollback, without empty ones at the end. */
  lines() {
    const buffer = this.terminal.buffer.normal;
    const lines = [];
    for (let y = 0; y < buffer.length; y++) {
      const row = buffer.getLine(y);
      const text = row.translateToString(true);
      if (row.isWrapped && y > 0) lines[lines.length - 1] += text;
      else lines.push(text);
    }
    return lines.slice(0, lines.findLastIndex(Boolean) + 1);
  }

  /** The visible rows. */
  screen() {
    const buffer = this.terminal.buffer.active;
    return Array.from({ length: this.terminal.rows }, (_, y) =>
      buffer.getLine(buffer.baseY + y).translateToString(true, 0, this.terminal.cols),
    );
  }

  dispose() {
    this.terminal.dispose();
  }
}
