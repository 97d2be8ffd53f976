/**
 * npm run fidelity [-- DIR], by default on the recordings that record-programs.ts has made.
 * Cuts each recording at many bytes. At each cut a new client attaches and gets the rest of the
 * stream, and must equal an xterm that was fed the raw bytes, both then and at the end.
 */
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { SerializeAddon } from '@xterm/addon-serialize';
import { Harness } from '../test/support/terminal/harness';
import { seededRandom } from '../test/support/terminal/random';
import { Reference } from '../test/support/terminal/reference';
import { differences, stateOf } from '../test/support/terminal/state';

const CUTS = 24;
const RECORDING = /\.(\d+)x(\d+)\.vt$/;

/** One cut in each of `CUTS` equal stretches, so that most fall inside a sequence or a line. */
function chooseCuts(length: number): number[] {
  const random = seededRandom(length);
  return Array.from({ length: CUTS }, (_, at) => Math.floor(((at + random()) * length) / CUTS));
}

function check(data: Buffer, size: { cols: number; rows: number }) {
  const unbroken = new Reference(size).write(data);
  const final = stateOf(unbroken);
  const raw = new Reference(size);
  const serializer = new SerializeAddon();
  raw.terminal.loadAddon(serializer);
  const pane = new Harness(size);
  let fed = 0;
  const cuts = chooseCuts(data.length).map((at) => {
    raw.write(data.subarray(fed, at));
    pane.write(data.subarray(fed, at));
    fed = at;
    const snapshot = pane.model.snapshot(Infinity);
    return {
      at,
      snapshot,
      seen: pane.chunks.length,
      state: stateOf(raw),
      stock: serializer.serialize(),
    };
  });
  pane.write(data.subarray(fed));

  return cuts.map(({ at, snapshot, seen, state, stock }) => {
    const client = new Reference(size).write(snapshot);
    const wrong = differences(stateOf(client), state).map((part) => `${part} at the cut`);
    if (client.bells || client.clipboard.length) wrong.push('side effects');
    client.write(pane.chunks.slice(seen));
    wrong.push(...differences(stateOf(client), final).map((part) => `${part} at the end`));
    if (client.replies.some((reply) => reply !== '\x1b[I')) wrong.push('a query got through');
    // The stock serializer is judged at the cut alone, since it cannot hold back half a sequence.
    const stockWrong = differences(stateOf(new Reference(size).write(stock)), state);
    return { at, wrong, stockExact: stockWrong.length === 0 };
  });
}

function main(directory = join(__dirname, '../test/recordings')): number {
  const names = readdirSync(directory).filter((name) => RECORDING.test(name));
  if (names.length === 0) throw new Error(`${directory} has no files named NAME.COLSxROWS.vt`);
  let exact = 0;
  let stockExact = 0;
  for (const name of names.sort()) {
    const [, cols, rows] = RECORDING.exec(name)!.map(Number);
    const results = check(readFileSync(join(directory, name)), { cols, rows });
    const failed = results.filter(({ wrong }) => wrong.length);
    exact += CUTS - failed.length;
    stockExact += results.filter((result) => result.stockExact).length;
    console.log(`${String(CUTS - failed.length).padStart(3)}/${CUTS}  ${name}`);
    for (const { at, wrong } of failed) console.log(`        byte ${at}: ${wrong.join(', ')}`);
  }
  const total = names.length * CUTS;
  const share = (count: number) =>
    `${count} of ${total} cuts exact (${Math.floor((count / total) * 1000) / 10}%)`;
  console.log(`\nEverpane:          ${share(exact)}\nStock serializer:  ${share(stockExact)}`);
  return exact === total ? 0 : 1;
}

try {
  process.exitCode = main(process.argv[2]);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 2;
}
