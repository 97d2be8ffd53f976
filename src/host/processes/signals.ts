import { constants } from 'node:os';
import { EverpaneError } from '../../protocol/errors';
import type { ExitStatus } from '../../protocol/pane';

export type SignalTarget = 'foreground' | 'process';

const NUMBERS: Record<string, number | undefined> = constants.signals;

const VERBS: Record<string, string | undefined> = {
  INTERRUPT: 'INT',
  TERMINATE: 'TERM',
  HANGUP: 'HUP',
};

/** A signal's name, or `SIG` and the number for one that has none. */
export function signalName(number: number): string {
  return Object.keys(NUMBERS).find((name) => NUMBERS[name] === number) ?? `SIG${number}`;
}

/** Takes `SIGINT`, `int`, `2`, `-2` or `interrupt`. */
export function parseSignal(text: string): NodeJS.Signals {
  const word = text
    .trim()
    .toUpperCase()
    .replace(/^-?(SIG)?/, '');
  const name = /^\d+$/.test(word) ? signalName(Number(word)) : `SIG${VERBS[word] ?? word}`;
  if (NUMBERS[name] === undefined) {
    throw new EverpaneError(
      'InvalidArgument',
      `There is no signal "${text}". Try INT, TERM, KILL or HUP.`,
    );
  }
  return name as NodeJS.Signals;
}

/** A status as a shell gives it: the exit code, or 128 plus the signal's number. */
export function shellStatus({ exitCode, signal }: ExitStatus): number {
  return signal === null ? (exitCode ?? 1) : 128 + (NUMBERS[signal] ?? Number(signal.slice(3)));
}

/** Whether Windows ended the program as it shut down or signed the user out: DBG_TERMINATE_PROCESS. */
export function endedByLogoff({ exitCode }: ExitStatus): boolean {
  return exitCode === 0x40010004;
}

export function describeExit({ exitCode, signal }: ExitStatus): string {
  return signal === null ? `exited with status ${exitCode}` : `was ended by ${signal}`;
}

/** Sends to a process, or to a group if `target` is negative. False if nothing took the signal. */
export function trySignal(target: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, signal);
  } catch {
    return false;
  }
}
