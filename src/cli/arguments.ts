import { InvalidArgumentError } from 'commander';
import { LIMITS, LONGEST_TIMER_MS } from '../protocol/limits';

export const PANE_HELP = 'an id, a name, or "." inside a pane';

const LONGEST_TIMEOUT_SECONDS = Math.floor(LONGEST_TIMER_MS / 1000);

export function wholeNumberFrom(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}

export const side = wholeNumberFrom(1, LIMITS.side);

/** Takes seconds, and gives milliseconds. */
export function timeout(text: string): number {
  const seconds = /^(\d+\.?\d*|\.\d+)s?$/.test(text) ? parseFloat(text) : NaN;
  if (seconds <= LONGEST_TIMEOUT_SECONDS) return Math.ceil(seconds * 1000);
  throw new InvalidArgumentError(
    `It must be a number of seconds from 0 to ${LONGEST_TIMEOUT_SECONDS}.`,
  );
}

/** Collects each `K=V` of a repeated option. */
export function variables(
  text: string,
  earlier: Record<string, string> = {},
): Record<string, string> {
  const at = text.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('It must have the form NAME=VALUE.');
  return { ...earlier, [text.slice(0, at)]: text.slice(at + 1) };
}

/** The text that follows a command's help. */
export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;
}
