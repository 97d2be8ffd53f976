import { EverpaneError, cancelled, codeOf, messageOf } from '../protocol/errors';
import type { PaneInfo } from '../protocol/pane';
import type { Client } from './client';
import type { Cancellable } from './connection';
import { boundedMatch, parsePattern } from './pattern';

export interface SearchOptions extends Cancellable {
  /** Take the text as a JavaScript regular expression. */
  regex?: boolean;
  /** Called after each page of text, with the share of the search that is done, from 0 to 1. */
  onProgress?: (done: number) => void;
}

/** The first match on one line. A wrapped line counts as one. */
export interface SearchHit {
  pane: PaneInfo;
  /** The line's place in what the pane holds now, from 1. */
  line: number;
  /** The number that `Pane.lines` gives the line, which stays the same as older ones go. */
  number: number;
  /** Where the match starts in `text`, from 0, and its length. */
  index: number;
  length: number;
  text: string;
}

type Match = Pick<SearchHit, 'index' | 'length' | 'text'> & { offset: number };

/**
 * Case matters only if the text has a capital letter. A pane whose files cannot be read fails the
 * search, but only after the hits in all the others.
 */
export async function* search(
  client: Client,
  text: string,
  { regex = false, onProgress, signal }: SearchOptions,
): AsyncGenerator<SearchHit> {
  if (text === '') throw new EverpaneError('InvalidArgument', 'There is no text to search for.');
  const source = regex ? text : literal(text);
  const hasCapital = /\p{Lu}/u.test(source.replace(/\\./g, ''));
  const pattern = parsePattern(source, hasCapital ? '' : 'i');

  const panes = await client.list();
  let unread: EverpaneError | undefined;
  for (const [searched, pane] of panes.entries()) {
    if (signal?.aborted) throw cancelled();
    let first: number | undefined;
    try {
      for await (const { from, data, progress } of client.pane(pane.id).lines({ signal })) {
        first ??= from;
        const page = data.toString();
        // Most pages have no match. Only plain text is sure to match a page as it does a line.
        const worthSplitting = regex || pattern.test(page);
        const matches = worthSplitting
          ? boundedMatch(pattern, () => matchLines(page, pattern))
          : [];
        for (const { offset, ...match } of matches) {
          yield { pane, number: from + offset, line: from + offset - first + 1, ...match };
        }
        onProgress?.((searched + progress) / panes.length);
      }
    } catch (error) {
      // A pane may be closed while the search is under way.
      if (codeOf(error) === 'PaneNotFound') continue;
      if (codeOf(error) !== 'Internal') throw error;
      const message = `Pane ${pane.id} could not be searched. ${messageOf(error)}`;
      unread ??= new EverpaneError('Internal', message);
    }
  }
  if (unread) throw unread;
}

/** An accent can be part of its letter, as keyboards have it, or follow it, as macOS's file names do. */
function literal(text: string): string {
  const spellings = new Set([text, text.normalize('NFC'), text.normalize('NFD')]);
  return [...spellings].map((each) => each.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|');
}

function matchLines(page: string, pattern: RegExp): Match[] {
  const matches: Match[] = [];
  page
    .split('\n')
    .slice(0, -1)
    .forEach((text, offset) => {
      const match = pattern.exec(text);
      if (match) matches.push({ offset, index: match.index, length: match[0].length, text });
    });
  return matches;
}
