import { isPlainWord } from '../quoting';
import type { Shell } from '../types';
import { USUAL_ARGUMENTS, runsScript } from './posix';

/* The shells that Everpane has no script for. Some send marks by themselves. */

/** `!` recalls history and a line break ends the command, even inside single quotes. */
function cshWord(word: string): string {
  return isPlainWord(word) ? word : `'${word.replace(/[!\n]/g, '\\$&').replaceAll("'", `'\\''`)}'`;
}

export const csh: Shell = {
  ...USUAL_ARGUMENTS,
  names: ['csh', 'tcsh'],
  quote: cshWord,
  commandLine: (words) => words.map(cshWord).join(' '),
  setVariable: (name, value) =>
    value === null ? `unsetenv ${name};` : `setenv ${name} ${cshWord(value)};`,
};

/** Nothing is expanded inside double quotes. */
function nushellString(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}

export const nushell: Shell = {
  ...USUAL_ARGUMENTS,
  names: ['nu'],
  quote: nushellString,
  commandLine: ([program = '', ...args]) =>
    [
      // Without the caret, a quoted name is only a string.
      isPlainWord(program) ? program : `^${nushellString(program)}`,
      ...args.map((word) => (isPlainWord(word) ? word : nushellString(word))),
    ].join(' '),
  setVariable: (name, value) =>
    value === null ? `hide-env -i ${name};` : `$env.${name} = ${nushellString(value)};`,
};

function elvishWord(word: string): string {
  return isPlainWord(word) ? word : `'${word.replaceAll("'", "''")}'`;
}

export const elvish: Shell = {
  ...USUAL_ARGUMENTS,
  names: ['elvish'],
  quote: elvishWord,
  commandLine: (words) => words.map(elvishWord).join(' '),
  setVariable: (name, value) =>
    value === null ? `unset-env ${name};` : `set-env ${name} ${elvishWord(value)};`,
};

/** It guesses whether a line is Python or a command, so no quoting is sure. */
export const xonsh: Shell = { ...USUAL_ARGUMENTS, names: ['xonsh'] };

/** At its prompt, nothing guards a `%` or a quote. */
export const cmd: Shell = {
  names: ['cmd'],
  isInteractive(args) {
    // All that follows /k is a command to run before the first prompt.
    const keep = args.findIndex((arg) => /^\/k$/i.test(arg));
    return !runsScript(keep < 0 ? args : args.slice(0, keep));
  },
  commandFlags: ['/d', '/c'],
};
