/** `npm run bench [-- ROW...]`. docs/performance.md describes each row. */
import { spawnSync } from 'node:child_process';
import { runRows, type Row } from './measure';
import { attach } from './rows/attach';
import { cat } from './rows/cat';
import { echo } from './rows/echo';
import { flat, memory } from './rows/memory';
import { scale } from './rows/scale';
import { search } from './rows/search';

const ROWS: Record<string, Row> = {
  plain: cat('plain', 'plain log', 0.9),
  coloured: cat('coloured', 'heavily coloured', 0.6),
  wide: cat('wide', 'CJK and emoji', 0.5),
  redrawn: cat('redrawn', 'rows redrawn in place'),
  echo,
  memory,
  attach,
  flat,
  scale,
  search,
};

runRows(ROWS, () => {
  const { error, stdout } = spawnSync('tmux', ['-V'], { encoding: 'utf8' });
  if (error) throw new Error('The benchmarks need tmux on the PATH.');
  return stdout.trim();
});
