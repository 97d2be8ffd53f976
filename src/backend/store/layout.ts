import { existsSync, readdirSync } from 'node:fs';

export const DESCRIPTION_FILE = 'pane.json';
export const SCREEN_FILE = 'screen';
/** The screen is all that a short pane has, so it is kept twice. */
export const SCREEN_COPY_FILE = 'screen.copy';

/** One history file, and the lines that it holds. */
export interface Segment {
  number: number;
  /** Infinite for a file that must not be added to. */
  bytes: number;
  /** Its first line that is still part of the pane, and one past its last. */
  from: number;
  to: number;
}

export function segmentName(number: number): string {
  return `history-${number}`;
}

/** The numbers of a pane's history files, oldest first. */
export function segmentsIn(directory: string): number[] {
  return (existsSync(directory) ? readdirSync(directory) : [])
    .flatMap((name) => /^history-([1-9]\d{0,14})$/.exec(name)?.[1] ?? [])
    .map(Number)
    .sort((a, b) => a - b);
}
