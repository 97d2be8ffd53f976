import { isDeepStrictEqual } from 'node:util';
import type { PtySize } from '../../../keeper/protocol';
import { type Appearance, type Size, pixelSize } from '../../../protocol/terminal';
import type { KeeperLink } from '../../keeper-link/keeper-link';

/** The kernel keeps a size in pixels in 16 bits. */
const MOST_PIXELS = 0xffff;

export function ptySize(size: Size, appearance: Appearance = {}): PtySize {
  const { width, height } = pixelSize(appearance, size) ?? { width: 0, height: 0 };
  return {
    cols: size.cols,
    rows: size.rows,
    width: Math.min(width, MOST_PIXELS),
    height: Math.min(height, MOST_PIXELS),
  };
}

/**
 * The one way to resize a program's PTY. Making one takes the link to the keeper and the run's
 * number, so only the pane can, and the pane hands it to nobody.
 */
export class SizeLease {
  /** How many resizes have been asked for, and have not yet come back in the program's log. */
  private unconfirmed = 0;
  private requested: PtySize | undefined;

  constructor(
    private readonly keeper: KeeperLink,
    private readonly run: number,
  ) {}

  get pending(): boolean {
    return this.unconfirmed > 0;
  }

  /** `current` is the pane's size now. The appearance gives the size in pixels. */
  resize(current: Size, wanted: Size, appearance: Appearance | undefined): void {
    const size = ptySize(wanted, appearance);
    if (isDeepStrictEqual(size, this.requested ?? ptySize(current))) return;
    this.requested = size;
    this.unconfirmed++;
    this.keeper.send({ type: 'resize', run: this.run, size });
  }

  /** A resize has come in the log. It may be one that an earlier backend asked for. */
  confirm(): void {
    this.unconfirmed = Math.max(0, this.unconfirmed - 1);
  }
}
