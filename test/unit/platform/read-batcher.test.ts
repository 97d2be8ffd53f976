import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ReadBatcher } from '../../../src/keeper/pty/read-batcher';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function batcher() {
  const pieces = [];
  return { pieces, reads: new ReadBatcher((data) => pieces.push(`${data}`)) };
}

test("a key's echo is never held", () => {
  const { pieces, reads } = batcher();
  reads.push(Buffer.from('a'));
  expect([pieces, vi.getTimerCount()]).toEqual([['a'], 0]);
});

test('two panes in a flood each get their own bytes, in order and in large pieces', () => {
  const panes = [batcher(), batcher()];
  const read = (pane, count) => `${pane}:${count};`.repeat(count % 3 ? 10 : 800);
  for (let count = 0; count < 300; count++)
    for (const [pane, { reads }] of panes.entries()) reads.push(Buffer.from(read(pane, count)));
  vi.runAllTimers();
  for (const [pane, { pieces }] of panes.entries()) {
    expect(pieces.join('')).toBe(Array.from({ length: 300 }, (_, at) => read(pane, at)).join(''));
    expect(pieces.length).toBeLessThan(20);
  }
});
