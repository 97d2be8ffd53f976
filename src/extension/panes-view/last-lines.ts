import { clip, printable } from '../../common/text';

/** Enough for an agent's question with its choices. */
const LINES = 12;

/** Wider than a tooltip or a picker. */
const LINE_CHARACTERS = 200;

/** The end of a screen's text, without its empty lines. */
export function lastLines(screen: string): string[] {
  return screen
    .split('\n')
    .filter((line) => line.trim())
    .slice(-LINES)
    .map((line) => printable(clip(line.replaceAll('\t', ' ').trimEnd(), LINE_CHARACTERS)));
}
