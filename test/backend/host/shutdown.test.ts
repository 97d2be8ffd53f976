import { expect, vi } from 'vitest';
import { test } from '../../support/instance';
import { childrenOf, untilGone } from '../../support/processes';
import { SHELLS, userShell } from '../cli/shells';

const CASES = SHELLS.flatMap((shell) => [
  [shell, 'shell'],
  [shell, 'job'],
]);

test.concurrent.for(CASES)(
  "%s's command is offered again, although a shutdown reaches its %s first",
  async ([shell, first], { instance, client }) => {
    const pane = await userShell(instance, client, shell!);
    await pane.run('true');
    await pane.write('cd / && sleep 600\r');
    await vi.waitUntil(async () => (await pane.info()).foreground === 'sleep', 30_000);
    const pid = (await pane.info()).pid!;
    if (first === 'shell') process.kill(pid, 'SIGHUP');
    else process.kill(childrenOf(pid)[0]!, 'SIGTERM');
    await vi.waitUntil(async () => !(await pane.info()).busy, 30_000);
    process.kill(client.backend.keeperPid!, 'SIGTERM');
    await untilGone(client.backend.keeperPid!);

    const again = (await instance.connect()).pane(pane.id);
    expect((await again.info()).state).toBe('lost');
    expect((await again.revive({ program: 'true' })).interrupted).toBe('cd / && sleep 600');
  },
);
