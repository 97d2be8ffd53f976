import type { Size } from '../../client';

/** A split has at most half of the panel. The list of tabs, when it appears, takes much less. */
const LARGEST_SHARE = 0.6;

/**
 * Whether a new terminal is a split, given the sizes that the visible group's terminals had before.
 * The editor does not tell a profile's provider (extHostTerminalService.ts,
 * `$createContributedProfileTerminal`), but the size that the terminal gets gives it away.
 */
export function isSplit({ cols, rows }: Size, group: Size[]): boolean {
  const [first] = group;
  if (!first) return false;
  const total = (side: keyof Size): number => group.reduce((sum, size) => sum + size[side], 0);
  const isBeside = rows === first.rows && cols < total('cols') * LARGEST_SHARE;
  const isBelow = Math.abs(cols - first.cols) <= 1 && rows < total('rows') * LARGEST_SHARE;
  return isBeside || isBelow;
}
