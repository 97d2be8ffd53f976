import { EverpaneError } from '../protocol/errors';
import { findShell } from './table';

const KEYWORDS =
  'if then elif else fi for foreach while until repeat select in do done case esac switch ' +
  'function begin end not and or break continue return time coproc exec command builtin';

/** Each alternative is one character or one quoted string, so the pattern never backtracks. */
const WORD = String.raw`(?:[^\s'"\\\x60$!#(){}[\]<>|&;]|'(?:[^'\\]|\\[^'])*'|"(?:[^"\\\x60$![]|\\.|\$[a-z_])*"|\\[ '"\\]|\$[a-z_])+`;
const PROGRAM = String.raw`(?!(?:${KEYWORDS.replaceAll(' ', '|')})(?![\w-]))[\w./~][\w./+-]*`;
const COMMAND = String.raw`${PROGRAM}(?: +(?:\d?>&\d|(?:\d?>>? *|< *)?${WORD}))*`;

/** Simple commands in lists and pipelines, which bash, zsh and fish all take as complete. */
const PLAIN = new RegExp(String.raw`^ *${COMMAND}(?: *(?:;|&&|\|\|?) *${COMMAND})* *$`, 'i');

/** V8 takes stack for each character that the pattern matches, so longer lines are not tried. */
const LONGEST_PLAIN = 64 * 1024;

/** The command with line feeds for its line endings, unless it cannot be typed. */
export function typableCommand(text: string): string {
  const command = text.replace(/\r\n?/g, '\n');
  if (command.trim() === '') throw new EverpaneError('InvalidArgument', 'The command is empty.');
  if (/[^\P{Cc}\t\n]/u.test(command)) {
    throw new EverpaneError(
      'InvalidArgument',
      'A command cannot hold a control character, other than a tab or a line ending.',
    );
  }
  return command;
}

/**
 * The keys that make a shell run this command as one, and then report on it. Typed as it is, a
 * comment or a syntax error would get no marks, an open quote would leave the shell waiting, and
 * `!` would recall history. So whatever is not plain goes through `eval`.
 */
export function keysFor(command: string, program: string, bracketedPaste: boolean): string {
  const { evaluate, announcesPasteLate } = findShell(program) ?? {};
  const oneLine = !/[\t\n]/.test(command);
  const plain = oneLine && command.length <= LONGEST_PLAIN && PLAIN.test(command);
  const line = plain || !evaluate ? command : evaluate(command);
  if (bracketedPaste || announcesPasteLate) return `\x1b[200~${line}\x1b[201~\r`;
  if (oneLine || (evaluate && !command.includes('\t'))) return `${line}\r`;
  throw new EverpaneError(
    'Unsupported',
    'This shell takes no bracketed paste, so the command must be one line with no tab in it.',
  );
}
