import type { Size } from '../../../protocol/terminal';
import type { QueryResponder } from '../answers/query-responder';
import type { ScreenWithHistory } from '../history/screen-with-history';
import { textOf } from '../history/text';
import { rowsOf, type Xterm } from '../screen/xterm/xterm';
import { HEADER_CHARACTERS, inlineImageCells } from './inline-image';
import { KittyGraphics, parseKitty, withRepliesOff, type KittyState } from './kitty-graphics';
import { sixelHeight } from './pixel-size';

/** What a pane keeps of its newest images, as they were sent. Older ones leave their rows empty. */
const MAX_BYTES = 8 * 1024 * 1024;
const MAX_IMAGES = 64;
/** The editor refuses a picture of more than 4096 by 4096 pixels. No real one has more rows. */
const MAX_ROWS = 4096;
const SIXEL_ATTRIBUTE = 4;

/** An image that a replay draws again. */
export interface PlacedImage extends Size {
  /** All that a terminal must be sent to draw it at the cursor. */
  sequence: string;
  x: number;
  /** Its top: a line's number on the normal screen, and a row on the alternate one. */
  top: number;
  onAlternate: boolean;
  /** It leaves the cursor on its last row. */
  movesCursor: boolean;
  /** Its id in the kitty protocol, where '' is none. */
  kittyId?: string;
  /** On the alternate screen, the text that it covered. Other text there has replaced it. */
  covered?: string;
}

/** What decides how later images move the cursor. */
export interface SavedImages {
  kitty: KittyState;
  multipart?: { header: string; start: string };
  sixelScrolls: boolean;
}

function textUnder(xterm: Xterm, { x, top, cols, rows }: PlacedImage): string {
  const covered = rowsOf(xterm.active).slice(top, top + rows);
  const end = Math.min(x + cols, xterm.cols);
  return covered.map((row) => textOf([row], xterm.cols, x, end).toString().trim()).join('');
}

/**
 * Our xterm knows nothing of images. If the attached terminal shows them, this moves the cursor as
 * that terminal does, answers for it, and keeps the newest for replays.
 */
export class ImageTracker {
  private images: PlacedImage[] = [];
  private readonly kitty = new KittyGraphics();
  private multipart: SavedImages['multipart'];
  private sixelScrolls = true;
  /** The parts so far of an image that comes in several, unless they are over the budget. */
  private parts: string | undefined = '';
  /** Kitty images that were sent to be placed later, by id. */
  private unplaced = new Map<string, string>();

  constructor(
    private readonly screen: ScreenWithHistory,
    private readonly responder: QueryResponder,
    private readonly listener: { output(sequence: string): void; reply(data: string): void },
  ) {
    const { parser } = screen.settled().xterm;
    for (const final of 'hl')
      parser.registerCsiHandler({ prefix: '?', final }, (modes) => {
        if (modes.includes(80)) this.sixelScrolls = final === 'l';
        if ([47, 1047, 1049].some((mode) => modes.includes(mode))) this.clear(true);
        return false;
      });
    parser.registerCsiHandler({ final: 'J' }, ([what]) => this.erased(Number(what)));
    parser.registerEscHandler({ final: 'c' }, () => this.reset());
    parser.registerCsiHandler({ intermediates: '!', final: 'p' }, () => this.reset());
  }

  /** The images that a terminal would still show, oldest first. */
  get placed(): PlacedImage[] {
    if (this.images.length === 0) return [];
    const { xterm, scrollback } = this.screen.settled();
    return this.images.filter((image) =>
      image.onAlternate
        ? image.covered === textUnder(xterm, image)
        : image.top >= scrollback.history.firstShown,
    );
  }

  set placed(images: PlacedImage[]) {
    this.images = [...images];
  }

  /** Passes an image sequence on to clients, and returns how many cells it moved over. */
  take(sequence: string): number {
    const { kittyGraphics, attributes } = this.responder.abilities;
    if (sequence.startsWith('\x1b_')) {
      const command = parseKitty(sequence);
      if (command.keys.a !== 'q')
        this.listener.output(kittyGraphics ? withRepliesOff(command) : sequence);
      return kittyGraphics ? this.takeKitty(command) : 0;
    }
    this.listener.output(sequence);
    // No query tells whether a terminal shows inline images. The editor does when it shows sixel.
    if (!attributes?.slice(1).includes(SIXEL_ATTRIBUTE)) return 0;
    return sequence.startsWith('\x1bP') ? this.takeSixel(sequence) : this.takeInline(sequence);
  }

  /** Forgets the images of one screen, which has been cleared. */
  clear(onAlternate: boolean): void {
    this.remove((image) => image.onAlternate === onAlternate);
  }

  save(): SavedImages {
    return { kitty: this.kitty.state, multipart: this.multipart, sixelScrolls: this.sixelScrolls };
  }

  load(saved: SavedImages): void {
    this.kitty.state = saved.kitty;
    this.multipart = saved.multipart;
    this.sixelScrolls = saved.sixelScrolls;
    if (saved.multipart || saved.kitty.pending) this.parts = undefined;
  }

  private takeSixel(sequence: string): number {
    if (!this.sixelScrolls) return 0;
    const { cell } = this.responder;
    const data = sequence.slice(sequence.indexOf('q') + 1, -2);
    const cols = Math.ceil(Number(/^"\d*;\d*;(\d+)/.exec(data)?.[1] ?? 1) / cell.width);
    const rows = Math.ceil(sixelHeight(data) / cell.height);
    return this.place({ cols, rows, movesCursor: true }, sequence, 0);
  }

  private takeInline(sequence: string): number {
    const [, kind, rest = ''] = /^\x1b\]1337;(\w+)=?([^\x07\x1b]*)/.exec(sequence)!;
    if (kind === 'MultipartFile' || kind === 'File') {
      const [header = '', start = ''] = rest.split(':', 2);
      this.multipart = { header, start };
      this.parts = '';
    } else if (this.multipart && this.multipart.start.length < HEADER_CHARACTERS)
      this.multipart.start += rest;
    if (!this.multipart) return 0;
    this.addPart(sequence);
    if (kind !== 'File' && kind !== 'FileEnd') return 0;
    const { header, start } = this.multipart;
    this.multipart = undefined;
    const whole = this.takeParts();
    const size = inlineImageCells(header, start, this.screen.size, this.responder.cell);
    // The add-on that reports its cell size is also the first to leave the cursor after the image.
    const advance = size && this.responder.abilities.pixelRatio ? size.cols : 0;
    return size ? this.place({ ...size, movesCursor: true }, whole, advance) : 0;
  }

  private takeKitty(command: ReturnType<typeof parseKitty>): number {
    if (command.keys.a) this.parts = '';
    this.addPart(withRepliesOff(command));
    const result = this.kitty.take(command, this.responder.cell);
    if (!result) return 0;
    const { reply, id = '', stored, deleted, shown } = result;
    let sequence = this.takeParts();
    if (reply) this.listener.reply(reply);
    if (deleted || (stored && id))
      this.remove(({ kittyId }) => (id ? kittyId === id : kittyId !== undefined));
    if (stored && id) {
      this.unplaced.delete(id);
      if (sequence && !shown) this.unplaced.set(id, sequence);
      this.trim();
    } else if (shown && !stored) sequence &&= (this.unplaced.get(id) ?? '') + sequence;
    return shown
      ? this.place({ ...shown, kittyId: id }, sequence, shown.movesCursor ? shown.cols : 0)
      : 0;
  }

  private addPart(part: string): void {
    if (this.parts !== undefined)
      this.parts = this.parts.length + part.length > MAX_BYTES ? undefined : this.parts + part;
  }

  private takeParts(): string | undefined {
    const { parts } = this;
    this.parts = '';
    return parts;
  }

  /** Moves the cursor over an image and `advance` columns on, and keeps the image if it is whole. */
  private place(
    shape: Pick<PlacedImage, 'cols' | 'rows' | 'movesCursor' | 'kittyId'>,
    sequence: string | undefined,
    advance: number,
  ): number {
    const { rows, cols } = shape;
    if (!(rows >= 1 && rows <= MAX_ROWS && cols >= 0)) return 0;
    const { xterm, scrollback } = this.screen.settled();
    const { onAlternate, active } = xterm;
    const { x, y, ybase } = active;
    const line = onAlternate ? 0 : scrollback.lineOfRow(ybase + y);
    xterm.skipImage(rows, x + advance);
    const top = onAlternate ? active.y - (rows - 1) : line;
    if (!shape.movesCursor) xterm.moveUp(rows - 1);
    this.remove(
      (old) =>
        old.onAlternate === onAlternate &&
        old.top >= top &&
        old.top < top + rows &&
        old.x >= x &&
        old.x < x + cols,
    );
    if (sequence && top >= 0) {
      const image: PlacedImage = { ...shape, sequence, x, top, onAlternate };
      if (onAlternate) image.covered = textUnder(xterm, image);
      this.images.push(image);
      this.trim();
    }
    return rows * xterm.cols;
  }

  private trim(): void {
    const sequences = (): string[] => [
      ...this.unplaced.values(),
      ...this.images.map(({ sequence }) => sequence),
    ];
    const isOver = (all: string[]): boolean =>
      all.length > MAX_IMAGES || all.reduce((sum, each) => sum + each.length, 0) > MAX_BYTES;
    while (isOver(sequences())) {
      if (this.unplaced.size > 1 || this.images.length === 0)
        this.unplaced.delete([...this.unplaced.keys()][0]!);
      else this.images.shift();
    }
  }

  private remove(test: (image: PlacedImage) => boolean): void {
    if (this.images.length) this.images = this.images.filter((image) => !test(image));
  }

  /** Follows ED. It returns false, as `reset` does, so that xterm goes on to handle the sequence. */
  private erased(what: number): false {
    if (this.images.length === 0) return false;
    const { xterm, scrollback } = this.screen.settled();
    const { onAlternate, active } = xterm;
    const cursor = onAlternate ? active.y : scrollback.lineOfRow(active.ybase + active.y);
    // On the normal screen, erasing it all only scrolls it, and erasing the scrollback raises the floor.
    if (what === 0)
      this.remove(
        (image) =>
          image.onAlternate === onAlternate &&
          image.top >= cursor &&
          (image.top > cursor || image.x >= active.x),
      );
    else if (onAlternate && what < 3)
      this.remove((image) => image.onAlternate && (what === 2 || image.top <= cursor));
    return false;
  }

  private reset(): false {
    this.images = [];
    this.unplaced.clear();
    this.load({ kitty: { sizes: [] }, sixelScrolls: true });
    return false;
  }
}
