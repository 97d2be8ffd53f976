import { basename } from 'node:path';

const SHELL = /^(a|ba|c|da|fi|k|mk|pw|tc|z)?sh$|^(nu|elvish|xonsh|powershell|cmd)$/i;

/** Whether this command line starts a shell that reads commands from its terminal. */
export function isInteractiveShell(program: string, args: string[]): boolean {
  return isShell(program) && !runsScript(args);
}

export function isShell(program: string): boolean {
  return SHELL.test(basename(program).replace(/\.exe$/i, ''));
}

/** A word after a long option is that option's value, as in `--init-file FILE`. */
function runsScript(args: string[]): boolean {
  return args.some(
    (arg, index) =>
      /^(-[a-z]?[a-z]?c|\/c)$/i.test(arg) ||
      (!/^(-|\/[a-z]$)/i.test(arg) && !/^(-[\w-]{2,}|\/k)$/i.test(args[index - 1] ?? '')),
  );
}
