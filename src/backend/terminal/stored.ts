import { isUtf8 } from 'node:buffer';
import { LF } from './encoded';
import type { History } from './history';

/** A sequence that the history is written with. No query, bell or mode is among them. */
const ALLOWED = new RegExp(
  `\\x1b(?:${[
    '\\[[\\d;:]{0,1024}m',
    '\\[(?:[KD]|[01]"q)',
    '\\](?:8;|7;file:|9;9;|133;|633;|1337;(?:SetMark|CurrentDir=))[^\\0-\\x1f\\x80-\\x9f]*\\x07',
  ].join('|')})`,
  'y',
);
const CONTROL = /[\0-\x1f\x7f-\x9f]/g;
const ENDS_LINE = /^\r\n/;

function isSound(line: Buffer): boolean {
  if (!isUtf8(line)) return false;
  const text = line.toString();
  CONTROL.lastIndex = 0;
  for (let found = CONTROL.exec(text); found; found = CONTROL.exec(text)) {
    if (found.index === text.length - 2) return ENDS_LINE.test(text.slice(-2));
    ALLOWED.lastIndex = found.index;
    if (!ALLOWED.test(text)) return false;
    CONTROL.lastIndex = ALLOWED.lastIndex;
  }
  return false;
}

/**
 * Appends stored lines to the history. They will reach clients without passing the gate, so a line
 * that holds anything which the history would not is reduced to its printable characters.
 */
export function loadLines(history: History, parts: Buffer[]): void {
  let unfinished: Buffer[] = [];
  const add = (line: Buffer): void => {
    history.beginRow(false);
    if (isSound(line)) history.out.copy(line);
    else history.out.text(`${line.toString().replace(CONTROL, '')}\r\n`);
    history.endRow(true);
  };
  for (const part of parts) {
    let start = 0;
    for (let end = part.indexOf(LF) + 1; end > 0; end = part.indexOf(LF, start) + 1) {
      const line = part.subarray(start, end);
      add(unfinished.length ? Buffer.concat([...unfinished, line]) : line);
      unfinished = [];
      start = end;
    }
    if (start < part.length) unfinished.push(part.subarray(start));
  }
  if (unfinished.length) add(Buffer.concat(unfinished));
}
