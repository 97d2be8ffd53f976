/**
 * Records real programs into test/recordings, for the restore check. The recordings are committed,
 * so that the check is the same on every run. Run this only to add one: `npx tsx scripts/record-programs.ts NAME`.
 */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { spawn } from 'node-pty';
import { Reference } from '../test/support/terminal/reference';

const SIZE = { cols: 90, rows: 26 };
/** A program gives no sign that it has finished drawing, so a pause in its output stands for one. */
const QUIET_MS = 700;
const ESC = '\x1b';

const SAMPLE = Array.from({ length: 120 }, (_, n) =>
  n % 7
    ? `\tint value${n} = add(${n}, "漢字 é 🙂"); /* ${'a long comment '.repeat(n % 9)}*/`
    : `void step${n}(void) {`,
).join('\n');

/** Each program's command line, and then what is typed, with a pause after each part. */
const SESSIONS: Record<string, string[]> = {
  vim: [
    'vim -u NONE -N -i NONE -n -c "syntax on" -c "set number cursorline mouse=a" sample.c',
    ...[
      '\x06',
      ':vsplit\r',
      '/value5\r',
      'Onew 日本語 line',
      ESC,
      '12dd',
      '\x05\x05\x19',
      'vjjj',
      ESC,
      'G',
    ],
    ...[':!echo shell\r', '\r', ':qa!\r'],
  ],
  less: ['less -N sample.c', ' ', '/comment\r', 'kkkk', 'G', '-S\r', '\r', `${ESC}OC`, 'q'],
  tmux: [
    'tmux -S socket -f /dev/null new sh \\; set status-right "" \\; set mouse on',
    ...[
      'cat sample.c\r',
      '\x02%',
      'seq 99\r',
      '\x02"',
      'less sample.c\r',
      ' ',
      'q',
      '\x02[',
      '\x02o',
    ],
    ...['\x02:', 'kill-server\r'],
  ],
  zsh: [
    'zsh -f',
    "PS1='%F{green}%#%f '; RPS1='%B%?%b'; autoload compinit; compinit -D; zstyle ':completion:*' menu select\r",
    ...[
      'printf unfinished\r',
      'grep --color -n step sample.c\r',
      'tail --\t',
      '\t\t',
      '\x03',
      '\x0c',
    ],
    ...[`echo ${'wraps '.repeat(25)}`, '\x01\x06\x06\x06\x06 more', '\r', 'exit\r'],
  ],
  fzf: [
    'cat sample.c | fzf --height 60% --border --preview "echo {}"',
    'val',
    '11',
    `${ESC}[A`,
    '\r',
  ],
};

async function record([command, ...keys]: string[]): Promise<Buffer> {
  const home = mkdtempSync(join(tmpdir(), 'recording-'));
  writeFileSync(join(home, 'sample.c'), `${SAMPLE}\n`);
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    LANG: 'C.UTF-8',
    SHELL: '/bin/sh',
    PS1: '$ ',
    PROMPT: '%# ',
  };
  const pty = spawn('sh', ['-c', command], { ...SIZE, name: 'xterm-256color', cwd: home, env });
  const exited = new Promise((resolve) => pty.onExit(resolve));
  const terminal = new Reference(SIZE);
  let output = '';
  pty.onData((data) => {
    output += data;
    for (const reply of terminal.write(data).replies.splice(0))
      if (reply.startsWith(ESC)) pty.write(reply);
  });
  for (const part of keys) {
    for (let seen = -1; seen !== output.length || seen === 0;) {
      seen = output.length;
      await new Promise((resolve) => setTimeout(resolve, QUIET_MS));
    }
    pty.write(part);
  }
  await exited;
  rmSync(home, { recursive: true });
  return Buffer.from(output);
}

async function main(names: string[]): Promise<void> {
  if (names.length === 0 || names.some((name) => !SESSIONS[name]))
    throw new Error(`Name some of: ${Object.keys(SESSIONS).join(', ')}`);
  for (const name of names) {
    const file = join(__dirname, '../test/recordings', `${name}.${SIZE.cols}x${SIZE.rows}.vt`);
    writeFileSync(file, await record(SESSIONS[name]));
  }
}

main(process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
