import { execFileSync } from 'node:child_process';
import { on } from 'node:events';
import { renameSync, writeFileSync } from 'node:fs';
import { QUERIES } from './queries';

/** All that a program can learn about its terminal, by name. */
export type ProbeReport = Record<string, string>;

/** Sent after each query. Terminals answer in order, so its answer ends that query's. */
const STATUS = { query: '\x1b[5n', answer: '\x1b[0n' };

/** The clipboard is the editor's, so in a pane its answer can come after the backend's to later queries. */
const CLIPBOARD_END = '\x07';

/** Node cannot make an ioctl. */
const TIOCGWINSZ = process.platform === 'linux' ? 0x5413 : 0x40087468;
const WINDOW_SIZE = `ioctl STDIN, ${TIOCGWINSZ}, my $size = "\\0" x 8; print join " ", unpack "S4", $size`;

function output(program: string, ...args: string[]): string {
  return execFileSync(program, args, { encoding: 'utf8', stdio: ['inherit', 'pipe', 'inherit'] });
}

/** Asks the terminal that it runs in everything, and writes a `ProbeReport` to a file as JSON. */
async function probe(file: string): Promise<void> {
  const [rows, cols, width, height] = output('perl', '-e', WINDOW_SIZE).split(' ');
  const report: ProbeReport = {
    'PTY in cells': `${cols}x${rows}`,
    'PTY in pixels': `${width}x${height}`,
    termios: output('stty', '-a'),
  };
  for (const [name, value = ''] of Object.entries(process.env)) report[`$${name}`] = value;

  const input = on(process.stdin.setRawMode(true).setEncoding('utf8'), 'data');
  for (const [name, query] of Object.entries(QUERIES)) {
    process.stdout.write(query + STATUS.query);
    let answer = '';
    const ends = [STATUS.answer, ...(name === 'clipboard read' ? [CLIPBOARD_END] : [])];
    while (!ends.every((end) => answer.includes(end))) answer += (await input.next()).value[0];
    report[name] = answer.replace(STATUS.answer, '');
  }
  process.stdin.setRawMode(false).destroy();
  // The test waits for the file, and must not find half of it.
  writeFileSync(`${file}.part`, JSON.stringify(report));
  renameSync(`${file}.part`, file);
}

void probe(process.argv[2]!);
