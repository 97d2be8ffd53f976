/** Puts images back into a replay. */
import { LF, countLines, moveTo, plainText, skipLines } from '../history/encoded-rows';
import type { PlacedImage } from '../images/image-tracker';

/** Draws the alternate screen's images. Each fitted there once, so none scrolls. */
export function drawInPlace(images: readonly PlacedImage[]): string {
  const shown = images.filter((image) => image.onAlternate);
  return shown.map(({ x, top, sequence }) => moveTo(x, top) + sequence).join('');
}

/** Where the CR LF after a line begins, or the end of the data if that line is the last. */
function lineEnd(data: Buffer, line: number): number {
  const end = data.indexOf(LF, skipLines(data, line));
  return end < 0 ? data.length : end - 1;
}

/** The bytes between two indexes give way to `text`. */
interface Edit {
  from: number;
  to: number;
  text: string;
}

function editThatDraws(
  data: Buffer,
  line: number,
  image: PlacedImage,
  screenRows: number,
): Edit | undefined {
  const { x, rows, sequence } = image;
  const draw = `\x1b[${x + 1}G${sequence}`;
  const last = line + rows - 1;
  if (last > countLines(data)) return undefined;
  // An image that fits on the screen is drawn over its rows once they have been printed. Nothing
  // scrolls, so a terminal that cannot show it ends in the same state.
  if (rows <= screenRows) {
    const at = lineEnd(data, last);
    return { from: at, to: at, text: `\x1b7${rows > 1 ? `\x1b[${rows - 1}A` : ''}${draw}\x1b8` };
  }
  // A taller one must do its own scrolling, in place of the empty lines that it left. It starts at
  // the top of an empty screen, so that a terminal that cannot show it still has the same screen.
  const toTop = `${'\n'.repeat(screenRows - 1)}\x1b[H`;
  const [from, to] = [lineEnd(data, line), skipLines(data, last)];
  const empty = plainText([data.subarray(from, to)]).length === rows - 1;
  return empty && image.movesCursor
    ? { from, to, text: toTop + draw + moveTo(0, screenRows - 1) }
    : undefined;
}

/** Adds the normal screen's images to encoded rows, of which the first belongs to `firstLine`. */
export function withImages(
  parts: Buffer[],
  firstLine: number,
  images: readonly PlacedImage[],
  screenRows: number,
): Buffer[] {
  const shown = images.filter((image) => !image.onAlternate && image.top >= firstLine);
  if (shown.length === 0) return parts;
  const data = Buffer.concat(parts);
  const edits = shown.flatMap(
    (image) => editThatDraws(data, image.top - firstLine, image, screenRows) ?? [],
  );
  const result: Buffer[] = [];
  let at = 0;
  for (const { from, to, text } of edits.sort((a, b) => a.from - b.from)) {
    if (from < at) continue;
    result.push(data.subarray(at, from), Buffer.from(text));
    at = to;
  }
  return [...result, data.subarray(at)];
}
