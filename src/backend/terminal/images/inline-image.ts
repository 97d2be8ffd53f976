/** iTerm2's inline images, sized by the rules of xterm.js's image add-on (IIPHandler.ts). */
import type { Size } from '../../../protocol/terminal';
import { fileSize, type Pixels } from './pixel-size';

/** Enough base64 to reach the size in a JPEG that begins with a thumbnail and a colour profile. */
export const HEADER_CHARACTERS = 256 * 1024;

/** A width or height in pixels, from cells (`5`), pixels (`5px`) or a share (`5%`). `auto` is 0. */
function lengthOf(value: string | undefined, whole: number, cell: number): number {
  const number = parseInt(value ?? '', 10) || 0;
  return value?.endsWith('%')
    ? (number * whole) / 100
    : value?.endsWith('px')
      ? number
      : number * cell;
}

/** The cells that an image covers, if it is shown at all. `header` is its `key=value` list. */
export function inlineImageCells(
  header: string,
  base64: string,
  screen: Size,
  cell: Pixels,
): Size | undefined {
  const options = new Map(header.split(';').map((pair) => pair.split('=', 2) as [string, string]));
  const natural = fileSize(Buffer.from(base64.slice(0, HEADER_CHARACTERS), 'base64'));
  if (!Number(options.get('inline')) || !natural?.width || !natural.height) return undefined;
  const area = { width: screen.cols * cell.width, height: screen.rows * cell.height };
  let width = lengthOf(options.get('width'), area.width, cell.width);
  let height = lengthOf(options.get('height'), area.height, cell.height);
  if (!width && !height) {
    const scale = Math.min(
      1,
      area.width / natural.width,
      (area.height - cell.height) / natural.height,
    );
    [width, height] = [natural.width * scale, natural.height * scale];
  } else if (!width) width = (natural.width * height) / natural.height;
  else if (!height || options.get('preserveAspectRatio') !== '0')
    height = (natural.height * width) / natural.width;
  return {
    cols: Math.ceil(Math.floor(width) / cell.width),
    rows: Math.ceil(Math.floor(height) / cell.height),
  };
}
