/** What a break in the connection cuts off happens once, in order, or fails and says so. */
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Attachment, LIMITS, restartBackend } from 'everpane';
import { expect } from 'vitest';
import { variantBuild } from '../../support/builds';
import { test } from '../../support/instance';
import { linesOf, numbers, plainShell, script } from '../../support/panes';
import { eventually, printed } from '../reliability/support';
import { crashAfter } from './support';

function collect(attachment: Attachment) {
  const items = [];
  void (async () => {
    for await (const item of attachment) items.push(item);
  })().catch(() => {});
  return items;
}

test('a typed command runs once, however many writes come before the next backend', async ({
  instance,
}) => {
  const client = await instance.connect({ reconnect: true });
  const pane = await plainShell(client, { cwd: instance.scratch });
  const attachment = await pane.attach({ mayType: true });
  const items = collect(attachment);
  attachment.write('echo ran >> f\r');
  await eventually(() => existsSync(join(instance.scratch, 'f'))).toBe(true);
  await Promise.all(Array.from({ length: 300 }, () => pane.write('')));
  await restartBackend({ home: instance.home });
  attachment.write('echo "runs: $(wc -l < f)"\r');
  expect(await pane.waitFor(/^runs: *\d/)).toMatch(/ 1$/);
  expect(items.filter(({ type }) => type === 'inputFailed')).toEqual([]);
});

test('input whose count has been forgotten is not sent again, and the person is told', async ({
  instance,
}) => {
  const client = await instance.connect({ reconnect: true });
  const pane = await printed(client, 'stty -echo');
  const attachment = await pane.attach({ mayType: true });
  const items = collect(attachment);
  attachment.write('first\n');
  await pane.waitFor(/first/);
  for (let count = 0; count <= LIMITS.pendingRequests; count += 512) {
    const others = await Promise.all(
      Array.from({ length: 512 }, () => pane.attach({ mayType: true, defer: true })),
    );
    // Ctrl+U, which the terminal takes and the program never sees.
    for (const other of others) other.write('\x15');
    for (const other of others) other.detach();
  }
  await restartBackend({ home: instance.home });
  await eventually(() => items.find(({ type }) => type === 'inputFailed')?.message).toMatch(
    /may not have reached/,
  );
  attachment.write('second\n');
  await pane.waitFor(/second/);
  await restartBackend({ home: instance.home });
  attachment.write('third\n');
  await pane.waitFor(/third/);
  expect(linesOf(await pane.history())).toEqual(['END', 'first', 'second', 'third']);
});

test('requests that are cut off together, or made during the break, keep their order', async ({
  instance,
}) => {
  const client = await instance.connect({ reconnect: true });
  const pane = await printed(client, 'stty -echo');
  const calls = [];
  const next = () => {
    const number = calls.length + 1;
    calls.push(
      number % 7
        ? pane.write(`${number}\n`)
        : Promise.all([pane.send({ text: `${number}\n` }), pane.update({ name: `n${number}` })]),
    );
  };
  client.onConnectionChange(() => calls.length < 302 && next());
  await crashAfter(instance, client, async () => {
    while (calls.length < 300) next();
  });
  await pane.waitFor(/^302$/);
  await Promise.all(calls);
  expect(linesOf(await pane.history()).slice(1)).toEqual(numbers(1, 302));
  expect((await pane.info()).name).toBe('n301');
});

test('a request that crashes the backend fails after a few tries, and a wait goes on', async ({
  instance,
}) => {
  const dieOnReceipt = `{
    const { parse } = JSON;
    JSON.parse = (text) => /"jsonrpc".*DEADLY/.test(text) ? process.kill(process.pid, 'SIGKILL') : parse(text);
  }`;
  await instance.cli(['ls'], { dist: variantBuild(instance, '900.0.0', dieOnReceipt) });
  const [client, bystander] = await Promise.all(
    [1, 2].map(() => instance.connect({ reconnect: true })),
  );
  const pane = await printed(bystander, 'true');
  const waiting = pane.waitFor(/afterwards/);
  // It takes a backend's answer some time later to show that a wait is harmless.
  await pane.waitForIdle(500);
  const deadly = client.pane('DEADLY');
  const failures = await Promise.all(
    [deadly.write('x'), deadly.run('x'), deadly.wait(), deadly.close(), deadly.attach()].map(
      (call) => call.catch((error) => error),
    ),
  );
  for (const failure of failures)
    expect(failure).toMatchObject({ code: 'Disconnected', message: /5 times/ });
  await client.pane(pane.id).write('afterwards\n');
  expect(await waiting).toBe('afterwards');
});

test('a request does not overtake the keys that were typed before it', async ({ instance }) => {
  const client = await instance.connect({ reconnect: true });
  const pane = await printed(client, 'stty -echo');
  const attachment = await pane.attach({ mayType: true });
  let entered;
  await crashAfter(instance, client, async () => {
    attachment.write('typed');
    entered = pane.write(' first\n');
  });
  await entered;
  expect(await pane.waitFor(/first/)).toBe('typed first');
});

test('a Clear that a crash cuts off after any message to the keeper still clears', async ({
  instance,
}) => {
  const dieOnceNoted = `{
    const { prototype } = require('net').Socket, { write } = prototype;
    prototype.write = function (data, ...rest) {
      const result = write.call(this, data, ...rest);
      if (data.includes('"put":[') && data.includes('note/clear/')) process.kill(process.pid, 'SIGKILL');
      return result;
    };
  }`;
  await instance.cli(['ls'], { dist: variantBuild(instance, '900.0.0', dieOnceNoted) });
  const client = await instance.connect({ reconnect: true });
  const { pid } = client.backend;
  const pane = await printed(client, 'seq 500');
  await pane.clear();
  expect(client.backend.pid).not.toBe(pid);
  expect((await pane.history({ all: true })).trim()).toBe('');
});

test('a restart that a close overtakes is not reported as done after a crash', async ({
  instance,
  client,
}) => {
  const lasting = await instance.connect({ reconnect: true });
  const source = `trap 'touch hung-up' HUP; echo up; while :; do sleep 0.02; done`;
  const pane = await script(lasting, source, { cwd: instance.scratch });
  await pane.waitFor(/up/);
  const restarted = pane.restart().catch((error) => error.code);
  await eventually(() => existsSync(join(instance.scratch, 'hung-up'))).toBe(true);
  const closed = pane.close();
  await lasting.status();
  await crashAfter(instance, client, async () => {});
  expect(await restarted).toMatch(/^Pane(Closed|NotFound|Finished)$/);
  await closed;
});

test('a restart that a crash cuts off is finished once, also with no client left', async ({
  instance,
  client,
}) => {
  const source = `echo "$$ $WORD" >> starts; trap 'touch hung-up' HUP; echo up; while :; do sleep 0.02; done`;
  const { id } = await script(client, source, { cwd: instance.scratch, env: { WORD: 'kept' } });
  const file = (name: string) => join(instance.scratch, name);
  const starts = () => linesOf(readFileSync(file('starts'), 'utf8'));
  const lasting = await instance.connect({ reconnect: true });
  await lasting.pane(id).waitFor(/up/);

  const restarted = instance.startCli(['restart', id]);
  const closed = once(restarted, 'close');
  await eventually(() => existsSync(file('hung-up'))).toBe(true);
  client = await crashAfter(instance, client, async () => {});
  expect((await closed)[0]).toBe(0);
  await eventually(() => starts().length).toBe(2);

  const ups = async () => (await lasting.pane(id).history()).match(/^up$/gm).length;
  await eventually(ups).toBe(2);
  rmSync(file('hung-up'));
  const abandoned = client
    .pane(id)
    .restart()
    .catch((error) => error.code);
  await eventually(() => existsSync(file('hung-up'))).toBe(true);
  await crashAfter(instance, client, async () => {});
  expect(await abandoned).toBe('Disconnected');
  await eventually(() => starts().length).toBe(3);
  // The program can write its file before the backend has heard that it started.
  await eventually(ups).toBe(3);
  const { pid, state } = await lasting.pane(id).info();
  expect([state, starts()[2]]).toEqual(['running', `${pid} kept`]);
  expect((await lasting.pane(id).history()).match(/has been restarted/g)).toHaveLength(2);
});

test('a piped send, and a send of keys, go on after a crash with nothing typed twice', async ({
  instance,
  client,
}) => {
  const pane = await printed(client, 'stty -echo');
  const piped = instance.startCli(['send', pane.id]);
  piped.stdin.write('one\n');
  await pane.waitFor(/one/);
  client = await crashAfter(instance, client, async () => void piped.stdin.write('two\n'));
  piped.stdin.end('three\n');
  expect((await once(piped, 'close'))[0]).toBe(0);

  const keys = [...'abcdefghijklmnopqrstuvwxyz'].flatMap((key) => [key, 'Enter']);
  const pressed = instance.cli(['send', pane.id, '--key', ...keys]);
  await client.pane(pane.id).waitFor(/^b$/);
  client = await crashAfter(instance, client, async () => {});
  expect(await pressed).toMatchObject({ code: 0 });
  await client.pane(pane.id).waitFor(/^z$/);
  expect(linesOf(await client.pane(pane.id).history()).join(' ')).toBe(
    `END one two three ${keys.filter((key) => key !== 'Enter').join(' ')}`,
  );
});

test('a pane is whole after a crash that follows failed checkpoints, also if it has exited', async ({
  instance,
}) => {
  const trigger = join(instance.scratch, 'fail');
  const failCheckpoints = `{
    const { stringify } = JSON;
    JSON.stringify = (value, ...rest) => {
      if (value?.xterm && value.gate && require('fs').existsSync(${JSON.stringify(trigger)})) throw new RangeError();
      return stringify(value, ...rest);
    };
  }`;
  await instance.cli(['ls'], { dist: variantBuild(instance, '900.0.0', failCheckpoints) });
  const client = await instance.connect();
  const source = 'stty -echo; seq 100; read x; seq 101 3000; read x; seq 3001 3100; read x; exit 4';
  const panes = [await script(client, source), await script(client, source)];
  for (const pane of panes) await pane.waitFor(/^100$/);
  writeFileSync(trigger, '');
  for (const pane of panes) {
    await pane.write('\n');
    await pane.waitFor(/^3000$/);
    // A terminal's appearance is no part of the log, so it asks for a checkpoint.
    const appearance = { version: 'test(1)' };
    await pane.attach({ mayLease: true, size: { cols: 80, rows: 24 }, appearance });
    await pane.write('\n');
    await pane.waitFor(/^3100$/);
  }
  const { pid } = await panes[0].info();
  await expect(panes[0].restart()).rejects.toThrow('keeps the backend from saving');
  await panes[1].write('\n');
  await panes[1].wait();
  const next = await crashAfter(instance, client, async () => rmSync(trigger));
  for (const { id } of panes)
    expect(linesOf(await next.pane(id).history())).toEqual(numbers(1, 3100));
  expect(await next.list()).toMatchObject([
    { state: 'running', pid },
    { state: 'exited', exitCode: 4 },
  ]);
});
