import { expect, test } from 'vitest';
import { launchdJob, needsLaunchd } from '../../../src/host/launchd';
import { EXECUTABLE, canGoAway, executableInCopy } from '../../../src/host/runtime/node-copy';
import { libcProblem } from '../../../src/host/runtime/pty-addon';
import { listsElevation } from '../../../src/host/windows/system';

const HELPER = 'Contents/Frameworks/Code Helper (Plugin).app/Contents/MacOS/Code Helper (Plugin)';

test.for([
  ['linux', '/home/me/.vscode-server/cli/servers/Stable-0f1e/server/node', true],
  ['linux', '/tmp/.mount_cursorAb12/usr/share/cursor/cursor', true],
  ['linux', '/snap/code/210/usr/share/code/code', true],
  ['linux', '/app/extra/vscode/code', true],
  ['linux', '/usr/local/share/nvm/versions/node/v22.1.0/bin/node', true],
  ['linux', '/usr/share/code/code', false],
  ['linux', '/usr/bin/node', false],
  ['darwin', `/Applications/Visual Studio Code.app/${HELPER}`, true],
  ['win32', 'C:\\Program Files\\Microsoft VS Code\\Code.exe', true],
] as const)('on %s, %s can go away: %s', ([platform, executable, expected]) => {
  expect(canGoAway(executable, platform)).toBe(expected);
});

test("a copy of a Mac's editor keeps the helper where it finds its frameworks", () => {
  expect(executableInCopy(`/Applications/Visual Studio Code.app/${HELPER}`)).toBe(HELPER);
  expect(executableInCopy('/opt/homebrew/Cellar/node/22.1.0/bin/node')).toBe(EXECUTABLE);
});

test.for([
  ['darwin', '25.1.0', {}, false],
  ['darwin', '27.0.0', {}, true],
  ['darwin', '27.0.0', { SSH_CONNECTION: '::1 5 ::1 22' }, false],
  ['linux', '27.0.0', {}, false],
] as const)('%s %s with %j starts through launchd: %s', ([platform, release, env, expected]) => {
  expect(needsLaunchd(platform, release, env)).toBe(expected);
});

test("a launchd job keeps paths as text, and has none of the user's variables", () => {
  const env = { EVERPANE_HOME: '/R&D/<me>', ELECTRON_RUN_AS_NODE: '1', TOKEN: 'secret' };
  const job = launchdJob('label', { program: '/a b', args: ['é.js'], env }, '/log');
  expect(job).toContain('<array><string>/a b</string><string>é.js</string></array>');
  expect(job).toContain('<key>EVERPANE_HOME</key><string>/R&#38;D/&#60;me&#62;</string>');
  expect(job).not.toContain('secret');
});

test('elevation is told by the integrity level, in any language', () => {
  const administrator = 'VORDEFINIERT\\Administratoren Alias S-1-5-32-544\r\nBezeichnung ';
  expect(listsElevation(`${administrator}S-1-16-12288\r\n`)).toBe(true);
  expect(listsElevation(`${administrator}S-1-16-8192\r\n`)).toBe(false);
});

test.for(['/lib/libc.so.6', '/lib64/libc-2.28.so', '/usr/lib/libcrypto.so.3', ''])(
  'the addon is loaded beside "%s"',
  (library) => expect(libcProblem(`7f00-7f10 r-xp 0 08:01 1 ${library}\n`)).toBeUndefined(),
);
