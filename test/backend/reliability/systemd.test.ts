import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Instance } from '../../support/instance';
import { LINGER, MANAGER, standInSystem } from '../../support/systemd';
import { needing, warningsOf } from './support';

const onLinux = needing('Linux', process.platform === 'linux');
const EDITOR = `${MANAGER}/app.slice/app-code-77.scope`;

/** Like the real one, it moves itself to the unit that it is given, and becomes the command. */
const WORKING = `
for word; do shift; case $word in --unit=*) unit=\${word#*=} ;; --) break ;; esac; done
echo "0::${MANAGER}/app.slice/$unit.scope" > "$EVERPANE_SYSTEM_ROOT/proc/self/cgroup"
exec "$@"`;

/** Starts a pane on a system whose `systemd-run` is this script. */
async function startUnder(instance: Instance, group: string, files: object, program: string) {
  const root = join(instance.scratch, 'system');
  const calls = join(root, 'calls');
  const script = `#!/bin/sh\necho "$@" >> ${calls}\n${program}`;
  standInSystem(root, group, { ...files, 'bin/systemd-run': script });
  const env = { EVERPANE_SYSTEM_ROOT: root, PATH: `${root}/bin:${process.env.PATH}` };
  const doctor = async () => (await instance.cli(['doctor'], { env })).stdout;
  const foretold = await doctor();
  expect(await instance.cli(['new', '--', 'cat'], { env })).toMatchObject({ code: 0 });
  const client = await instance.connect();
  return {
    root,
    client,
    doctor,
    foretold,
    calls: existsSync(calls) && readFileSync(calls, 'utf8'),
  };
}

onLinux("the backend leaves the editor's unit", async ({ instance }) => {
  const { client, calls } = await startUnder(instance, EDITOR, LINGER, WORKING);
  expect(calls).toMatch(
    /^--user --scope .*OOMPolicy=continue --unit=everpane-\w+ -- .*backend\.js\n$/,
  );
  expect(await warningsOf(client)).toEqual([]);
});

onLinux('it warns of the logout until the user lingers', async ({ instance }) => {
  const { root, client, doctor } = await startUnder(instance, EDITOR, {}, WORKING);
  expect(await doctor()).toMatch(/systemd: .*when you log out.*loginctl enable-linger/);
  standInSystem(root, `${MANAGER}/app.slice/everpane-1.scope`, LINGER);
  expect(await warningsOf(client)).toEqual([]);
});

for (const [how, program] of [
  ['fails', 'echo Failed to connect to bus >&2; exit 1'],
  ['hangs', 'while kill -0 $PPID; do sleep 0.2; done'],
]) {
  onLinux(
    `if systemd-run ${how}, the backend starts where it is and warns`,
    async ({ instance }) => {
      const { doctor, calls } = await startUnder(instance, EDITOR, LINGER, program);
      expect(calls.match(/\n/g)).toHaveLength(how === 'fails' ? 2 : 1);
      expect(await doctor()).toContain('when app-code-77.scope stops');
    },
  );
}

onLinux('it stays in a service, and warns, where a scope would not last', async ({ instance }) => {
  const group = '/system.slice/code-server.service';
  const { client, calls, foretold } = await startUnder(instance, group, {}, WORKING);
  expect(calls).toBe(false);
  expect(foretold).toContain('when code-server.service stops or restarts');
  expect(await warningsOf(client)).toEqual(['systemd']);
});
