import { EverpaneError } from '../protocol/errors';
import { isPlainWord } from './quoting';
import { findShell, shellName } from './table';

/**
 * A line for this shell that runs the first word with the others as its arguments. It refuses words
 * that need quoting if the shell's rules are unknown.
 */
export function commandLine(shell: string, words: string[]): string {
  const line = findShell(shell)?.commandLine?.(words);
  if (line !== undefined) return line;
  const special = words.find((word) => !isPlainWord(word));
  if (special === undefined) return words.join(' ');
  throw new EverpaneError(
    'Unsupported',
    `Everpane does not know how to quote ${JSON.stringify(special)} for ${describe(shell)}. ` +
      'Give the whole command line as one word, quoted as that shell needs it.',
  );
}

/** A line that takes this shell to an absolute path, if its syntax is known. */
export function changeDirectoryLine(shell: string, directory: string): string | undefined {
  const entry = findShell(shell);
  return entry?.changeDirectory?.(directory) ?? entry?.commandLine?.(['cd', directory]);
}

/** A script for this shell that exports these variables, and removes those that are null. */
export function setVariables(shell: string, values: Record<string, string | null>): string {
  const setVariable = findShell(shell)?.setVariable;
  if (!setVariable) {
    throw new EverpaneError(
      'Unsupported',
      `Everpane does not know how to set a variable in ${describe(shell)}.`,
    );
  }
  return Object.entries(values)
    .map(([name, value]) => {
      if (/^[a-z_]\w*$/i.test(name)) return `${setVariable(name, value)}\n`;
      throw new EverpaneError('InvalidArgument', `${JSON.stringify(name)} cannot name a variable.`);
    })
    .join('');
}

function describe(shell: string): string {
  return shell ? `"${shellName(shell)}"` : "this pane's shell";
}
