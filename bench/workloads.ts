/** The files that the benchmarks print. They are the same on every run. */
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { seededRandom } from '../test/support/terminal/random';

export const MB = 1_000_000;

const WORDS =
  'request worker cache build module connected retry timeout session handler queue'.split(' ');
const WIDE_WORDS = '終端 永続化 编译完成 警告があります 테스트 데이터 🚀 ✅ 🙂🎉 ❤️ 模块'.split(
  ' ',
);

type Pick = (count: number) => number;
const words = (pick: Pick, from: string[], count: number) =>
  Array.from({ length: count }, () => from[pick(from.length)]);

/** Each makes line `n`. Lines average just under 90 columns, and a few wrap. */
export const KINDS = {
  plain: (pick: Pick, n: number) =>
    `2025-01-01T12:00:${10 + (n % 50)}Z INFO [${n}] ${words(pick, WORDS, 3 + pick(10)).join(' ')}`,
  coloured: (pick: Pick) =>
    words(pick, WORDS, 8 + pick(9))
      .map((word, at) => {
        const styles = [`1;3${pick(8)}`, `38;5;${pick(256)}`, `38;2;${pick(256)};${pick(256)};99`];
        return `\x1b[${at === 1 ? `30;4${pick(8)}` : styles[pick(3)]}m${word}\x1b[0m`;
      })
      .join(' '),
  wide: (pick: Pick) => words(pick, WIDE_WORDS, 9 + pick(11)).join(' '),
  /** A program that repaints rows in place, so that every byte goes through xterm's cells. */
  redrawn: (pick: Pick) =>
    `\x1b[${1 + pick(38)}H\x1b[3${pick(8)}m${words(pick, WORDS, 8 + pick(6)).join(' ')}\x1b[m\x1b[K`,
};
export type Kind = keyof typeof KINDS;

/** The path of a file in `directory` with this many bytes or lines of one kind. */
export function workload(directory: string, kind: Kind, size: { bytes?: number; lines?: number }) {
  const { bytes = Infinity, lines = Infinity } = size;
  const path = join(directory, `${kind}-${bytes}-${lines}`);
  if (existsSync(path)) return path;
  const random = seededRandom(1);
  const pick = (count: number) => Math.floor(random() * count);
  const made: string[] = [];
  for (let total = 0; total < bytes && made.length < lines;) {
    made.push(`${KINDS[kind](pick, made.length)}\n`);
    total += Buffer.byteLength(made.at(-1)!);
  }
  writeFileSync(path, made.join(''));
  return path;
}
