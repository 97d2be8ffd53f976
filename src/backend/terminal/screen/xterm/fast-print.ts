import { CELL_WORDS, EXTENDED, WIDTH_SHIFT, type Core } from './internals';

const NARROW = 1 << WIDTH_SHIFT;
/** The parser's state after a narrow character (UnicodeService.createPropertyValue). */
const AFTER_NARROW = 1 << 1;
const SOFT_HYPHEN = 0xad;

/**
 * Prints the commonest text directly into the cells: narrow characters that fit in their row, with
 * no wide one beside them. xterm's own loop makes a dozen calls for each character, which is half
 * the cost of a program that redraws its rows. Anything else still goes to that loop.
 */
export function installFastPrint(core: Core): void {
  const { _inputHandler: input, _charsetService: sets, unicodeService } = core;

  const printNarrow = (codes: Uint32Array, start: number, end: number): boolean => {
    const buffer = core.buffers.active;
    const row = buffer.lines.get(buffer.ybase + buffer.y);
    const { fg, bg } = input._curAttrData;
    const { cols } = core._bufferService;
    const endX = buffer.x + end - start;
    if (endX > cols || bg & EXTENDED || sets.charset || core.coreService.modes.insertMode)
      return false;
    const cells = row._data;
    let at = buffer.x * CELL_WORDS;
    if (at > 0 && cells[at - CELL_WORDS]! >> WIDTH_SHIFT === 2) return false;
    if (endX < cols && cells[endX * CELL_WORDS]! >> WIDTH_SHIFT === 0) return false;
    // Giving up halfway does no harm, since xterm then writes the same into the same cells.
    for (let index = start; index < end; index++, at += CELL_WORDS) {
      const code = codes[index]!;
      if (code >= 0x7f && (code === SOFT_HYPHEN || unicodeService.wcwidth(code) !== 1))
        return false;
      cells[at] = code | NARROW;
      cells[at + 1] = fg;
      cells[at + 2] = bg;
    }
    row._cacheValid = false;
    buffer.x = endX;
    input._parser.precedingJoinState = AFTER_NARROW;
    return true;
  };

  input._parser.setPrintHandler((codes, start, end) => {
    if (!printNarrow(codes, start, end)) input.print(codes, start, end);
  });
}
