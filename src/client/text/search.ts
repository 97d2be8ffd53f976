import { EverpaneError, cancelled, codeOf, messageOf } from '../../protocol/errors';
import type { PaneInfo } from '../../protocol/pane';
import type { Cancellable } from '../connection/connection';
import { boundedMatch, parsePattern } from './pattern';
import { checkCount, linesIn, readPages } from './reading';
import { searchHint } from './search-hint';
import type { Transport } from '../connection/transport';

export interface SearchOptions extends Cancellable {
  /** Take the text as a JavaScript regular expression. */
  regex?: boolean;
  /** Also search what a program has cleared, as `clear` and `reset` do. */
  all?: boolean;
  /** Search only the pane with this id or name. */
  pane?: string;
  /** Give each hit this many lines `before` and `after` it. */
  context?: number;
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
  /** The lines around it, if `context` was given. They may be hits too. */
  before?: string[];
  after?: string[];
}

const PANES_AHEAD = 2;

type Pages = ReturnType<typeof readPages>;
type Match = Pick<SearchHit, 'index' | 'length' | 'text'> & { offset: number };

/**
 * Case matters only if the text has a capital letter. A pane whose files cannot be read fails the
 * search, but only after the hits in all the others.
 */
export async function* searchPanes(
  transport: Transport,
  text: string,
  options: SearchOptions,
): AsyncGenerator<SearchHit> {
  const { regex = false, pane: only, context = 0, onProgress, signal } = options;
  if (text === '') throw new EverpaneError('InvalidArgument', 'There is no text to search for.');
  checkCount('The number of lines of context', context);
  const source = regex ? text : literal(text);
  const hasCapital = /\p{Lu}/u.test(source.replace(/\\./g, ''));
  const pattern = parsePattern(source, hasCapital ? '' : 'i');

  const panes =
    only === undefined
      ? await transport.request('list', {})
      : [await transport.request('info', { pane: only })];
  const params = { all: options.all, containing: searchHint(pattern) || undefined };
  const pagesOf = ({ id }: PaneInfo): Pages =>
    startedNow(readPages(transport, { ...params, pane: id }, { signal }));
  // The backend reads the next panes while this process matches one.
  const ahead = panes.slice(0, PANES_AHEAD).map(pagesOf);
  let unread: EverpaneError | undefined;
  for (const [searched, pane] of panes.entries()) {
    if (signal?.aborted) throw cancelled();
    const next = panes[searched + PANES_AHEAD];
    if (next) ahead.push(pagesOf(next));
    try {
      yield* searchPane(transport, pane, ahead.shift()!, pattern, {
        ...options,
        onProgress: (done) => onProgress?.((searched + done) / panes.length),
      });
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

async function* searchPane(
  transport: Transport,
  pane: PaneInfo,
  pages: Pages,
  pattern: RegExp,
  { regex, all, context, onProgress, signal }: SearchOptions,
): AsyncGenerator<SearchHit> {
  async function linesBetween(from: number, to: number): Promise<string[]> {
    const parts: string[][] = [];
    for await (const page of readPages(transport, { pane: pane.id, all, from, to }, { signal })) {
      parts.push(linesIn(page.data.toString()));
    }
    return parts.flat();
  }

  let first: number | undefined;
  for await (const page of pages) {
    first ??= page.first;
    const text = page.data.toString();
    // Most pages have no match. Only plain text is sure to match a page as it does a line.
    const lines = regex || pattern.test(text) ? linesIn(text) : [];
    const matchAll = (): Match[] => matchLines(lines, pattern);
    const matches = regex && lines.length > 0 ? boundedMatch(pattern, matchAll) : matchAll();
    const end = page.from + lines.length;
    const wantsContext = context && matches.length > 0;
    const earlier = wantsContext
      ? await linesBetween(Math.max(0, page.from - context), page.from)
      : [];
    const later = wantsContext ? await linesBetween(end, end + context) : [];
    const around = wantsContext ? earlier.concat(lines, later) : [];
    for (const { offset, ...match } of matches) {
      const number = page.from + offset;
      const hit: SearchHit = { pane, number, line: number - first + 1, ...match };
      if (context !== undefined) {
        const at = earlier.length + offset;
        hit.before = around.slice(Math.max(0, at - context), at);
        hit.after = around.slice(at + 1, at + 1 + context);
      }
      yield hit;
    }
    onProgress?.(page.progress);
  }
}

/** The same pages, of which the first is asked for at once. */
function startedNow(pages: Pages): Pages {
  const first = pages.next();
  // A search that is given up never gets to this pane.
  first.catch(() => {});
  return (async function* () {
    const page = await first;
    if (!page.done) yield page.value;
    yield* pages;
  })();
}

/** An accent can be part of its letter, as keyboards have it, or follow it, as macOS's file names do. */
function literal(text: string): string {
  const spellings = new Set([text, text.normalize('NFC'), text.normalize('NFD')]);
  return [...spellings].map((each) => each.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|');
}

function matchLines(lines: string[], pattern: RegExp): Match[] {
  const matches: Match[] = [];
  lines.forEach((text, offset) => {
    const match = pattern.exec(text);
    if (match) matches.push({ offset, index: match.index, length: match[0].length, text });
  });
  return matches;
}
