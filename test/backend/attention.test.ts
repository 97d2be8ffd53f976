import { expect } from 'vitest';
import { test } from '../support/shared-backend';
import { recordEvents, script } from '../support/panes';
import { Viewer } from '../support/viewer';

async function attentionAfter(client, sequence: string) {
  const pane = await script(client, `printf '${sequence}'; echo printed; read x`);
  await pane.waitFor(/printed/);
  return (await pane.info()).attention;
}

test('a bell or a notification marks a pane that nobody is looking at', async ({ client }) => {
  expect(await attentionAfter(client, '\\a')).toMatchObject({ reason: 'bell' });
  expect(await attentionAfter(client, '\\033]9;Ready\\a\\a')).toMatchObject({
    reason: 'notification',
    message: 'Ready',
  });
  expect((await attentionAfter(client, '\\033]777;notify;Agent;Needs input\\a')).message).toMatch(
    /Agent.*Needs input/,
  );
});

test('a long message is cut between characters, and a blank one still says something', async ({
  client,
}) => {
  const start = 'x'.repeat(1023);
  expect((await attentionAfter(client, `\\033]9;${start}😀\\a`)).message).toBe(start);
  const pane = await script(client, 'read x');
  await pane.notify(' \n');
  expect((await pane.info()).attention.message).toBe('Needs attention');
});

test('a title, a progress report and a short command mark nothing', async ({ client }) => {
  expect(
    await attentionAfter(client, '\\033]0;title\\a\\033]9;4;1;50\\a\\033]133;C\\a\\033]133;D;0\\a'),
  ).toBeNull();
});

test('a long command marks its pane when it finishes', async ({ client }) => {
  const { next } = await recordEvents(client);
  const pane = await script(
    client,
    String.raw`printf '\033]633;E;make\a\033]633;C\astarted\n'; read x
    sleep 10.1; printf '\033]633;D;2\a'; read x`,
  );
  // A command's time counts from when its mark is read, which may be long after it was printed.
  await pane.waitFor(/started/);
  await pane.write('\r');
  expect((await next('attention')).pane.attention).toMatchObject({
    reason: 'command',
    message: 'make failed with status 2',
  });
});

test('looking at a pane clears its mark and prevents another, and a hidden tab does neither', async ({
  client,
}) => {
  const pane = await script(client, "while read x; do printf '\\arang %s\\n' $x; done");
  const viewer = await Viewer.attach(pane, { mayType: true });
  const ring = async (count: number) => {
    viewer.attachment.write(`${count}\r`);
    await viewer.shows(new RegExp(`rang ${count}`));
    return (await pane.info()).attention?.reason;
  };
  expect(await ring(1)).toBe('bell');
  viewer.attachment.update({ looking: true });
  expect(await ring(2)).toBeUndefined();
  viewer.attachment.update({ looking: false });
  expect(await ring(3)).toBe('bell');
});

test('an exit is unread only if nobody saw it, and stays so across a restart', async ({
  client,
  instance,
}) => {
  const [seen, unseen] = [await script(client, 'read x'), await script(client, 'exit 3')];
  await Viewer.attach(seen, { looking: true });
  await seen.write('\r');
  await Promise.all([seen.wait(), unseen.wait()]);
  await client.shutdown();
  const marks = JSON.parse((await instance.cli(['ls', '--json'])).stdout).map(
    (pane) => pane.attention,
  );
  expect(marks).toMatchObject([
    null,
    { reason: 'exit', message: 'The program exited with status 3' },
  ]);
});

test('"everpane notify" marks the pane that it runs in', async ({ client, instance }) => {
  const { next } = await recordEvents(client);
  const pane = await script(client, 'everpane notify Tests are done; read x');
  expect((await next('attention')).pane).toMatchObject({
    id: pane.id,
    attention: { message: 'Tests are done' },
  });
  expect(await instance.cli(['notify'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('not running inside a pane'),
  });
});
