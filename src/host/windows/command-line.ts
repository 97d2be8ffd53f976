import { win32 } from 'node:path';
import { EverpaneError } from '../../protocol/errors';
import { printable } from '../../common/text';
import { SYSTEM_ROOT, systemProgram } from './system';

/** The most characters that CreateProcess takes, and that cmd does. */
const LONGEST_LINE = 32_766;
const LONGEST_CMD_LINE = 8191;

/** What nothing splits or expands. Git Bash also reads `'` and `*`, and cmd splits at `=` and `,`. */
const PLAIN = /^[\p{L}\p{N}_@+:./\\-]+$/u;

export interface Command {
  /** The executable. */
  program: string;
  line: string;
}

/** Windows hands a program one line, which it splits itself. This is the line that gives `args`. */
export function commandLine(file: string, args: string[]): Command {
  const isBatch = /\.(cmd|bat)$/i.test(file);
  const program = isBatch ? systemProgram('cmd.exe') : file;
  const isCmd = win32.basename(program).toLowerCase() === 'cmd.exe';
  const words = isBatch ? batchWords(file, args) : isCmd ? cmdWords(args) : args.map(quote);
  const line = [`"${program}"`, ...words].join(' ');
  const limit = isCmd ? LONGEST_CMD_LINE : LONGEST_LINE;
  if (line.length <= limit) return { program, line };
  throw new EverpaneError(
    'LimitExceeded',
    `Cannot start "${file}": Windows allows its command line only ${limit} characters.`,
  );
}

/** Sorted without regard to case, as Windows requires. Without SystemRoot, no socket can be opened. */
export function environmentBlock(env: Record<string, string>): string[] {
  const entries = Object.entries({ SystemRoot: SYSTEM_ROOT, ...env });
  return [...new Map(entries.map(([name, value]) => [name.toUpperCase(), `${name}=${value}`]))]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, pair]) => pair);
}

/** By the C runtime's rules, under which backslashes are special only before a quote. */
function quote(word: string): string {
  if (PLAIN.test(word.replace(/[=,]/g, '-'))) return word;
  const escaped = word.replace(
    /(?<!\\)(\\*)("|$)/g,
    (_, slashes: string, mark: string) => slashes + slashes + (mark && '\\"'),
  );
  return `"${escaped}"`;
}

/** What follows /c or /k is cmd's own language, which has no escape for a quote, and stays as written. */
function cmdWords(args: string[]): string[] {
  const group = (word: string): string => (/^[^"]*\s[^"]*$|^$/.test(word) ? `"${word}"` : word);
  const start = args.findIndex((word) => /^\/[ck]$/i.test(word)) + 1;
  if (start === 0 || start === args.length) return args.map(group);
  const command = args.slice(start);
  // cmd takes away the outermost pair of quotes.
  const text = (command.length === 1 ? command : command.map(group)).join(' ');
  return [...args.slice(0, start).map(group), `"${text}"`];
}

/** cmd reads a batch file's arguments as commands, so those that quotes cannot guard are refused. */
function batchWords(file: string, args: string[]): string[] {
  const words = [`"${file}"`, ...args.map((word) => (PLAIN.test(word) ? word : `"${word}"`))];
  // It takes two percent signs to name a variable.
  const expands = words.join(' ').split('%').length > 2;
  const unsafe = [file, ...args].find(
    (word) =>
      /["\r\n]/.test(word) ||
      (expands && word.includes('%')) ||
      // The file would pass `\"` on to a program, which would take it for a quote.
      (word.endsWith('\\') && !PLAIN.test(word)),
  );
  if (unsafe === undefined) return ['/d', '/v:off', '/s', '/c', `"${words.join(' ')}"`];
  throw new EverpaneError(
    'InvalidArgument',
    `Cannot start "${file}": it is a batch file, and cmd would not pass ${printable(unsafe)} to ` +
      'it unchanged. Start the program that the file runs, or use "cmd /c" with your own quoting.',
  );
}
