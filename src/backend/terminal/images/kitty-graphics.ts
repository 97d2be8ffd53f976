/**
 * Follows the kitty graphics protocol, and answers it, as far as xterm.js's image add-on has it
 * (KittyGraphicsHandler.ts). It keeps each image's size, and never its pixels.
 */
import type { Size } from '../../../protocol/terminal';
import { fileSize, type Pixels } from './pixel-size';

/** As many as the add-on stores. */
const MAX_IMAGES = 256;
const PNG = '100';
/** The base64 that holds a PNG's size. */
const PNG_HEADER_CHARACTERS = 44;

type Keys = Record<string, string | undefined>;

export interface KittyState {
  sizes: [id: string, Pixels][];
  /** A command whose data is still coming in parts. */
  pending?: { keys: Keys; start: string; characters: number };
}

export interface KittyResult {
  reply?: string;
  /** The image that this command has stored or used, or deleted. Deleting all has no id. */
  id?: string;
  stored?: boolean;
  deleted?: boolean;
  shown?: Size & { movesCursor: boolean };
}

export function parseKitty(sequence: string): { keys: Keys; payload: string } {
  const [, control = '', payload = ''] = /^\x1b_G([^;]*);?(.*)\x1b\\$/s.exec(sequence) ?? [];
  const pairs = control
    .split(',')
    .filter(Boolean)
    .map((pair) => pair.split('=', 2));
  return { keys: Object.fromEntries(pairs) as Keys, payload };
}

/** The same command, with the terminal told not to answer it, because the backend does. */
export function withRepliesOff({ keys, payload }: ReturnType<typeof parseKitty>): string {
  const control = Object.entries({ ...keys, q: '2' }).map((pair) => pair.join('='));
  return `\x1b_G${control.join(',')}${payload && ';'}${payload}\x1b\\`;
}

function cellsOf(keys: Keys, image: Pixels, cell: Pixels): Size {
  const number = (key: string): number => Number(keys[key]) || 0;
  const width = Math.min(number('w') || Infinity, image.width - number('x'));
  const height = Math.min(number('h') || Infinity, image.height - number('y'));
  const [cols, rows] = [number('c'), number('r')];
  const shape = (height / width) * (cell.width / cell.height);
  return {
    cols: cols || Math.ceil(rows ? rows / shape : (width + number('X')) / cell.width),
    rows: rows || Math.ceil(cols ? cols * shape : (height + number('Y')) / cell.height),
  };
}

export class KittyGraphics {
  state: KittyState = { sizes: [] };

  /** Returns nothing until the last part of a command has come. */
  take({ keys, payload }: ReturnType<typeof parseKitty>, cell: Pixels): KittyResult | undefined {
    // Only a command's first part names an action.
    const known = keys.a ? undefined : this.state.pending;
    const command = {
      keys: known?.keys ?? keys,
      start: ((known?.start ?? '') + payload).slice(0, PNG_HEADER_CHARACTERS),
      characters: (known?.characters ?? 0) + payload.replace(/=+$/, '').length,
    };
    this.state.pending = keys.m === '1' ? command : undefined;
    return this.state.pending ? undefined : this.run(command, cell);
  }

  private run(
    { keys, start, characters }: NonNullable<KittyState['pending']>,
    cell: Pixels,
  ): KittyResult {
    const { a: action = 't', i: id, t: medium = 'd', f: format } = keys;
    const answer = (message: string): KittyResult => {
      const quiet = Number(keys.q ?? 0) >= (message === 'OK' ? 1 : 2) || (!id && action !== 'q');
      const placement = action === 'p' && Number(keys.p) ? `,p=${Number(keys.p)}` : '';
      return {
        id,
        reply: quiet ? undefined : `\x1b_Gi=${Number(id) || 0}${placement};${message}\x1b\\`,
      };
    };
    const show = (size: Pixels | undefined): KittyResult => {
      if (!size?.width || !size.height) return answer('EINVAL:image rendering failed');
      // A virtual placement shows only where the program later prints placeholders.
      if (keys.U === '1') return answer('OK');
      return {
        ...answer('OK'),
        shown: { ...cellsOf(keys, size, cell), movesCursor: keys.C !== '1' },
      };
    };
    if (id && keys.I) return answer('EINVAL:cannot specify both i and I keys');
    if (action === 'd') return this.delete(keys);
    if (action === 'p') {
      const stored = this.state.sizes.find(([each]) => each === id);
      return stored ? show(stored[1]) : answer('ENOENT:image not found');
    }
    if (!['t', 'T', 'q'].includes(action)) return answer('EINVAL:unsupported action');
    if (medium !== 'd') return answer('EINVAL:unsupported transmission medium');

    const raw = { width: Number(keys.s) || 0, height: Number(keys.v) || 0 };
    if (action === 'q') {
      if (characters === 0 || format === PNG) return answer('OK');
      if (!raw.width || !raw.height)
        return answer('EINVAL:width and height required for raw pixel data');
      const needed = raw.width * raw.height * (format === '24' ? 3 : 4);
      return answer((characters * 3) / 4 < needed ? 'EINVAL:insufficient pixel data' : 'OK');
    }
    const size = (format === PNG && fileSize(Buffer.from(start, 'base64'))) || raw;
    const others = this.state.sizes.filter(([each]) => each !== id).slice(1 - MAX_IMAGES);
    if (id) this.state.sizes = [...others, [id, size]];
    return { ...(action === 'T' ? show(size) : answer('OK')), stored: true };
  }

  private delete({ d: selector = 'a', i: id }: Keys): KittyResult {
    const all = selector.toLowerCase() === 'a';
    if (!all && (selector.toLowerCase() !== 'i' || !id)) return {};
    // A lower-case selector removes only the placements, and the image can be placed again.
    if (selector === 'A' || selector === 'I')
      this.state.sizes = this.state.sizes.filter(([each]) => !all && each !== id);
    return { deleted: true, id: all ? undefined : id };
  }
}
