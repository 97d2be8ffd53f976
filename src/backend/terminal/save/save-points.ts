import type { SavePoint } from '../types';

/** Past this many, the oldest two are merged, which can only make a save repeat some lines. */
const MAX_REWRITES = 64;

/** Remembers which lines of the history each resize wrote anew, so that every holder of saves gets them. */
export class SavePoints {
  private resizes = 0;
  /** The first line that a resize rewrote, unless a later resize went back as far. */
  private rewrites: SavePoint[] = [];

  resized(line: number): void {
    const earlier = this.rewrites.filter((rewrite) => rewrite.line < line);
    this.rewrites = [...earlier, { line, resizes: ++this.resizes }];
    if (this.rewrites.length <= MAX_REWRITES) return;
    const oldest = this.rewrites.shift()!;
    this.rewrites[0]!.line = oldest.line;
  }

  /** The point of a holder that now has the lines before `line`. */
  at(line: number): SavePoint {
    return { line, resizes: this.resizes };
  }

  /** The first line that the holder of a point lacks, or has in an outdated form. */
  firstMissing({ line, resizes }: SavePoint): number {
    return Math.min(line, this.rewrites.find((each) => each.resizes > resizes)?.line ?? Infinity);
  }
}
