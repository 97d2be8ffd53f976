import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect } from 'vitest';
import { FrameKind, encodeFrame } from '../../../src/protocol/frames';
import { METHODS } from '../../../src/protocol/methods';
import { test } from '../../support/instance';
import { FUZZ_OPTIONS, fuzzParameters } from '../../support/fuzz';
import { Raw, control } from '../../support/raw';
import { eventually, printed } from './support';

/** These would rightly end the pane or the backend, or start whatever program they were given. */
const EFFECTIVE = [
  'shutdown',
  'close',
  'signal',
  'spawn',
  'revive',
  'write',
  'run',
  'authenticate',
];

const small = fc.integer({ min: -1, max: 40 });
const value = fc.oneof(
  small,
  fc.boolean(),
  fc.record({ cols: small, rows: small }),
  fc.jsonValue({ maxDepth: 2 }),
);
const FIELDS = [
  'channel',
  'size',
  'from',
  'lines',
  'meta',
  'mayLease',
  'claim',
  'appearance',
  'id',
];
const fields = fc.dictionary(fc.constantFrom(...FIELDS), value, { maxKeys: 3 });
const method = fc.constantFrom(
  ...Object.keys(METHODS).filter((name) => !EFFECTIVE.includes(name)),
  ...['$/cancelRequest', '$/marker', '$/progress', '$/setTrace', '$/logTrace', '__proto__'],
);
const json = (body: unknown) => Buffer.from(JSON.stringify(body));

function messagesTo(pane: string) {
  const channel = fc.integer({ min: 0, max: 2 });
  const id = fc.option(small, { nil: undefined });
  return fc.oneof(
    {
      weight: 6,
      arbitrary: fc
        .tuple(id, method, fields)
        .map(([id, method, params]) => control({ id, method, params: { pane, ...params } })),
    },
    fields.map((each) => encodeFrame(FrameKind.notice, 1, json({ type: 'update', ...each }))),
    fc.tuple(small, value).map(([id, result]) => control({ id, result })),
    fc
      .tuple(fc.constantFrom(...Object.values(FrameKind)), channel, fc.uint8Array())
      .map((parts) => encodeFrame(...parts)),
  );
}

test(
  'no run of messages harms the backend or a pane',
  FUZZ_OPTIONS,
  async ({ client, instance }) => {
    // Random input can hold Ctrl+C or Ctrl+D, which would rightly end the program.
    const pane = await printed(client, 'stty -isig -icanon; seq 100');
    const property = fc.asyncProperty(
      fc.boolean(),
      fc.array(messagesTo(pane.id)),
      async (greets, messages) => {
        const raw = greets ? await Raw.greeted(instance.home) : new Raw(instance.home);
        if (greets) await raw.call('attach', { pane: pane.id, channel: 1, mayLease: true });
        for (const message of messages) raw.socket.write(message);
        await raw.call('status');
        raw.socket.destroy();
        expect(await pane.info()).toMatchObject({ state: 'running' });
        expect(readFileSync(client.home.log, 'utf8')).not.toMatch(
          /\] (?!dropped a client).*Error at/,
        );
      },
    );
    await fc.assert(property, fuzzParameters(300));
    await eventually(async () => (await client.status()).connections).toBe(1);
    expect((await pane.info()).clients).toBe(0);
  },
);
