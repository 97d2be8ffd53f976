/**
 * Copies xterm's whole state to plain JSON and back. Escape sequences rebuild what a person can
 * see; only a copy also makes all later output and resizes act exactly as they would have.
 */
import type { Link } from '../state';
import { charsetsOf, designatorsOf } from './charsets';
import {
  CELL_WORDS,
  COMBINED,
  EXTENDED,
  WIDTH_SHIFT,
  replaceLines,
  type BufferLine,
  type Core,
  type ExtendedAttributes,
  type XtermBuffer,
} from './internals';

const EMPTY_CELL = 1 << WIDTH_SHIFT;
const BUFFER_FIELDS = [
  'x',
  'y',
  'ybase',
  'ydisp',
  'scrollTop',
  'scrollBottom',
  'tabs',
  'savedX',
  'savedY',
  'savedGlevel',
  'savedOriginMode',
  'savedWraparoundMode',
] as const;

interface RowDump {
  wrapped: boolean;
  /** A row of the alternate screen stays wide when the screen becomes narrower. */
  cols: number;
  /** The cells' words in base64, without the empty cells at the end. */
  words: string;
  /** By column: the text of combined cells, and indexes into `CoreDump.extended`. */
  combined: [number, string][];
  extended: [number, number][];
}

interface BufferDump {
  fields: Partial<XtermBuffer>;
  capacity: number;
  rows: RowDump[];
  savedPen: { fg: number; bg: number };
  savedCharsets: string;
}

export interface CoreDump {
  normal: BufferDump;
  alternate: BufferDump;
  onAlternate: boolean;
  /** Underlines and links are listed once each, because cells that share one must go on sharing it. */
  links: Link[];
  extended: [underline: number, link: number][];
  pen: { fg: number; bg: number; extended: number };
  modes: Core['coreService'];
  mouse: Core['mouseStateService'];
  newline: boolean;
  charsets: string;
  charsetLevel: number;
  joinState: number;
}

/** The index of an item in the order that items were first seen. */
function indexIn<T>(seen: Map<T, number>, item: T): number {
  if (!seen.has(item)) seen.set(item, seen.size);
  return seen.get(item)!;
}

function dumpRow(row: BufferLine, seen: Map<ExtendedAttributes, number>): RowDump {
  const words = row._data;
  let end = row.length * CELL_WORDS;
  while (end > 0 && words[end - 3] === EMPTY_CELL && !words[end - 2] && !words[end - 1])
    end -= CELL_WORDS;
  const combined: RowDump['combined'] = [];
  const extended: RowDump['extended'] = [];
  for (let x = 0, at = 0; at < end; x++, at += CELL_WORDS) {
    if (words[at]! & COMBINED) combined.push([x, row._combined[x]!]);
    const attributes = words[at + 2]! & EXTENDED ? row._extendedAttrs[x] : undefined;
    if (attributes) extended.push([x, indexIn(seen, attributes)]);
  }
  const bytes = Buffer.from(words.buffer, words.byteOffset, end * words.BYTES_PER_ELEMENT);
  return {
    wrapped: row.isWrapped,
    cols: row.length,
    words: bytes.toString('base64'),
    combined,
    extended,
  };
}

function dumpBuffer(buffer: XtermBuffer, seen: Map<ExtendedAttributes, number>): BufferDump {
  const { lines, savedCurAttrData: pen } = buffer;
  return {
    fields: Object.fromEntries(BUFFER_FIELDS.map((name) => [name, buffer[name]])),
    capacity: lines.maxLength,
    rows: Array.from({ length: lines.length }, (_, index) => dumpRow(lines.get(index), seen)),
    savedPen: { fg: pen.fg, bg: pen.bg },
    savedCharsets: designatorsOf(buffer.savedCharsets),
  };
}

/** The result shares objects with xterm, so it must be serialized before xterm next changes. */
export function dumpCore(core: Core): CoreDump {
  const { buffers, _inputHandler: input, _charsetService: sets } = core;
  const { isCursorHidden, modes, decPrivateModes, kittyKeyboard } = core.coreService;
  const { activeProtocol, activeEncoding } = core.mouseStateService;
  const { fg, bg, extended } = input._curAttrData;
  const seen = new Map<ExtendedAttributes, number>();
  const links = new Map<Link, number>();
  return {
    normal: dumpBuffer(buffers.normal, seen),
    alternate: dumpBuffer(buffers.alt, seen),
    onAlternate: buffers.active === buffers.alt,
    pen: { fg, bg, extended: indexIn(seen, extended) },
    extended: [...seen.keys()].map(({ _ext, _urlId }) => [
      _ext,
      _urlId ? indexIn(links, _urlId) : -1,
    ]),
    links: [...links.keys()],
    modes: { isCursorHidden, modes, decPrivateModes, kittyKeyboard },
    mouse: { activeProtocol, activeEncoding },
    newline: core.optionsService.rawOptions.convertEol,
    charsets: designatorsOf(sets.charsets),
    charsetLevel: sets.glevel,
    joinState: input._parser.precedingJoinState,
  };
}

function loadBuffer(buffer: XtermBuffer, dump: BufferDump, extended: ExtendedAttributes[]): void {
  const rows = dump.rows.map((saved) => {
    const row = buffer.getBlankLine(undefined, saved.wrapped);
    row.resize(saved.cols, buffer.getNullCell());
    Buffer.from(row._data.buffer).write(saved.words, 'base64');
    for (const [x, text] of saved.combined) row._combined[x] = text;
    for (const [x, index] of saved.extended) row._extendedAttrs[x] = extended[index]!;
    return row;
  });
  replaceLines(buffer, rows, dump.capacity);
  Object.assign(buffer, dump.fields, { savedCharsets: charsetsOf(dump.savedCharsets) });
  Object.assign(buffer.savedCurAttrData, dump.savedPen);
}

export function loadCore(core: Core, dump: CoreDump): void {
  const { buffers, _inputHandler: input, _charsetService: sets } = core;
  const extended = dump.extended.map(([_ext, link]) =>
    Object.assign(input._curAttrData.extended.clone(), { _ext, _urlId: dump.links[link] ?? 0 }),
  );
  if (dump.onAlternate) buffers.activateAltBuffer();
  loadBuffer(buffers.normal, dump.normal, extended);
  loadBuffer(buffers.alt, dump.alternate, extended);
  Object.assign(input._curAttrData, dump.pen, { extended: extended[dump.pen.extended] });
  Object.assign(core.coreService, dump.modes);
  Object.assign(core.mouseStateService, dump.mouse);
  core.optionsService.rawOptions.convertEol = dump.newline;
  for (const [slot, table] of charsetsOf(dump.charsets).entries()) sets.setgCharset(slot, table);
  sets.setgLevel(dump.charsetLevel);
  input._parser.precedingJoinState = dump.joinState;
}
