import { afterEach, expect, test, vi } from 'vitest';
import { OutputFeed } from '../../src/backend/pane/attachments/output-feed';
import { createTerminal } from '../../src/backend/terminal';
import { DEFAULT_HISTORY, DEFAULT_SIZE } from '../../src/protocol/terminal';
import { numbered } from '../support/terminal/harness';
import { Reference } from '../support/terminal/reference';

afterEach(() => {
  vi.useRealTimers();
});

// A large read is too large to send during a flood, but small enough to queue after one. Queued for a
// client that has nothing left to acknowledge, it would wait for good, with all that follows it.
test('a large read that comes just as a flood ends does not freeze the client', () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  const terminal = createTerminal(
    { size: DEFAULT_SIZE, history: DEFAULT_HISTORY },
    { output: (chunk) => feed.push(chunk), reply() {}, event() {} },
  );
  let shown = '';
  const feed = new OutputFeed(
    terminal,
    { lines: 0, complete: false, wantsPosition: false },
    { output: (data) => void (shown += data.toString()), notice() {} },
  );
  feed.push(Buffer.alloc(2 * 1024 * 1024, 'x'));
  while (!feed.ready) vi.advanceTimersToNextTimer();

  vi.advanceTimersByTime(999);
  const position = terminal.clientPosition();
  vi.spyOn(terminal, 'clientPosition').mockImplementationOnce(() => {
    vi.advanceTimersByTime(2);
    return position;
  });
  feed.push(Buffer.alloc(20 * 1024, 'x'));
  terminal.write(Buffer.from('prompt'));
  vi.runAllTimers();
  expect(shown).toContain('prompt');
});

test.for([true, false])(
  'during a flood, a skip lacks the history only for a reader that asked for previews: %s',
  (previews) => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
    const terminal = createTerminal(
      { size: DEFAULT_SIZE, history: DEFAULT_HISTORY },
      { output: (chunk) => feed.push(chunk), reply() {}, event() {} },
    );
    const client = new Reference(DEFAULT_SIZE);
    let unacknowledged = 0;
    const output = (data) => {
      unacknowledged += data.length;
      client.write(data);
    };
    const reader = { lines: 1000, complete: false, wantsPosition: false, previews };
    const feed = new OutputFeed(terminal, reader, { output, notice() {} });
    const read = (milliseconds) => {
      vi.advanceTimersByTime(milliseconds);
      for (let bytes; (bytes = unacknowledged);) {
        unacknowledged = 0;
        feed.acknowledge(bytes);
      }
    };
    terminal.write(Buffer.from(numbered(1, 200_000)));
    read(10);
    expect(client.screen()).toContain('200000');
    expect(client.lines().includes('199500')).toBe(!previews);
    read(100);
    expect(client.lines()).toEqual(numbered(198_978, 200_000).trimEnd().split('\r\n'));
  },
);
