import { InvalidArgumentError } from 'commander';
import { LIMITS, LONGEST_TIMER_MS } from '../protocol/limits';
import { UNIT_MS } from '../common/format';

export const PANE_HELP = 'an id, a name, or "." inside a pane';

const LONGEST_TIMEOUT_SECONDS = Math.floor(LONGEST_TIMER_MS / 1000);

export function wholeNumberFrom(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}

export const side = wholeNumberFrom(1, LIMITS.side);

export const lineCount = wholeNumberFrom(0, Number.MAX_SAFE_INTEGER);

/** Takes seconds, and gives milliseconds. */
export function seconds(text: string): number {
  const value = /^(\d+\.?\d*|\.\d+)s?$/.test(text) ? parseFloat(text) : NaN;
  if (value <= LONGEST_TIMEOUT_SECONDS) return Math.ceil(value * 1000);
  throw new InvalidArgumentError(
    `It must be a number of seconds from 0 to ${LONGEST_TIMEOUT_SECONDS}.`,
  );
}

const SPAN =
  /(\d+(?:\.\d+)?) *(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?) */gi;

/** Takes `90s`, `2h`, `1h30m` or `3 days`, and gives milliseconds. */
export function duration(text: string): number {
  if (text.trim() === '' || text.trim().replace(SPAN, '') !== '')
    throw new InvalidArgumentError('It must be a time with its unit, such as 90s, 15m, 2h or 3d.');
  const units: Record<string, number> = { ...UNIT_MS, w: 7 * UNIT_MS.d };
  const parts = [...text.toLowerCase().matchAll(SPAN)];
  return parts.reduce((sum, [, count, unit]) => sum + Number(count) * units[unit![0]!]!, 0);
}

export function paneName(text: string): string {
  if (text !== '.') return text;
  throw new InvalidArgumentError('It stands for the pane that a command runs in.');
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
