import { basename } from 'node:path';

const SHELL = /^(a|ba|c|da|fi|k|mk|pw|tc|z)?sh$|^(nu|elvish|xonsh|powershell|cmd)$/i;

/** Whether this command line starts a shell that reads commands from its terminal. */
export function isInteractiveShell(program: string, args: string[]): boolean {
  if (!isShell(program)) return false;
  if (isPowerShell(program)) {
    if (args.some((arg) => /^--?noe(x|xi|xit)?$/i.test(arg))) return true;
    if (args.some((arg) => /^--?(command|f|file|e|ec|encodedcommand)$/i.test(arg))) return false;
  }
  // All that follows cmd's /k is a command to run before the first prompt.
  const keep = args.findIndex((arg) => /^\/k$/i.test(arg));
  return !runsScript(keep < 0 ? args : args.slice(0, keep));
}

export function isShell(program: string): boolean {
  return SHELL.test(basename(program).replace(/\.exe$/i, ''));
}

export function isPowerShell(program: string): boolean {
  return /^(pwsh|powershell)(\.exe)?$/i.test(basename(program));
}

/** A word after a long option is that option's value, as in `--init-file FILE`. */
function runsScript(args: string[]): boolean {
  return args.some(
    (arg, index) =>
      /^(-[a-z]?[a-z]?c|\/c)$/i.test(arg) ||
      (!/^(-|\/[a-z]$)/i.test(arg) && !/^-[\w-]{2,}$/.test(args[index - 1] ?? '')),
  );
}
