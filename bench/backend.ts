/** `npm run bench [-- ROW...]`. docs/performance.md describes each row. */
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Result, Row } from './measure';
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

function report({ work, figures, value, limit }: Result) {
  const missed = limit !== undefined && !(value <= limit);
  const target = limit === undefined ? '' : `≤ ${limit} ${missed ? 'MISSED' : 'met'}`;
  console.log(`${work.padEnd(42)}${value.toFixed(2).padStart(6)}  ${target.padEnd(13)}${figures}`);
  if (missed) process.exitCode = 1;
}

async function main(names: string[]) {
  const unknown = names.find((name) => !Object.hasOwn(ROWS, name));
  if (unknown)
    throw new Error(`There is no row "${unknown}". Try ${Object.keys(ROWS).join(', ')}.`);
  if (process.platform !== 'linux') throw new Error('The benchmarks read /proc, so need Linux.');
  if (spawnSync('tmux', ['-V']).error) throw new Error('The benchmarks need tmux on the PATH.');
  const tmux = execFileSync('tmux', ['-V'], { encoding: 'utf8' }).trim();
  console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}, ${tmux}\n`);
  const scratch = mkdtempSync(join(tmpdir(), 'ep-bench-'));
  try {
    for (const name of names.length ? names : Object.keys(ROWS))
      (await ROWS[name](scratch)).forEach(report);
  } finally {
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}

main(process.argv.slice(2)).catch((error) => {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 2;
});
