import type { Command } from 'commander';
import type { SearchHit } from '../../client';
import { printable } from '../../common/text';
import { examples, wholeNumberFrom } from '../arguments';
import { jsonLine, print } from '../output';
import { findPane, withClient } from '../with-client';

/** One write for each hit would take longer than the search. */
const BATCH_CHARACTERS = 64 * 1024;

const MOST_CONTEXT = 1000;

interface Options {
  regex?: boolean;
  all?: boolean;
  pane?: string;
  context?: number;
  json?: boolean;
}

export function searchCommand(cli: Command): void {
  cli
    .command('search')
    .description("find text in every pane's history and screen")
    .argument('<TEXT>', 'case matters only if it has a capital letter')
    .option('--regex', 'take TEXT as a JavaScript regular expression')
    .option('--all', 'also search what programs have cleared')
    .option('--pane <PANE>', 'search only this pane')
    .option(
      '-C, --context <N>',
      'print N lines before and after each hit',
      wholeNumberFrom(0, MOST_CONTEXT),
    )
    .option('--json', 'print an array of objects')
    .addHelpText(
      'after',
      examples(
        "everpane search 'connection refused'",
        'everpane search error --pane build -C 3',
        "everpane search --regex 'took \\d{4,} ms' --json",
      ),
    )
    .action((text: string, { regex, all, context, json, ...options }: Options) =>
      withClient(async (client) => {
        const pane = options.pane === undefined ? undefined : await findPane(client, options.pane);
        const hits = client.search(text, { regex, all, context, pane: pane?.id });
        await printHits(hits, json ? jsonFormat() : textFormat(Boolean(context)));
      }),
    );
}

/** Gives the text to print for each hit in turn, and then what comes after the last. */
interface Format {
  hit(hit: SearchHit): string;
  end(failed: boolean): string;
}

async function printHits(hits: AsyncIterable<SearchHit>, format: Format): Promise<void> {
  let [batch, failed] = ['', true];
  try {
    for await (const hit of hits) {
      batch += format.hit(hit);
      if (batch.length < BATCH_CHARACTERS) continue;
      await print(batch);
      batch = '';
    }
    failed = false;
  } finally {
    // What was found before a failure is still of use.
    await print(batch + format.end(failed));
  }
}

function jsonFormat(): Format {
  let hits = 0;
  return {
    hit: ({ pane: { id, name }, line, index, text, before, after }) =>
      (hits++ > 0 ? ',' : '[') +
      jsonLine({ id, name, line, column: index + 1, text, before, after }).trimEnd(),
    end: (failed) => (hits > 0 ? ']\n' : failed ? '' : '[]\n'),
  };
}

/** As grep prints: colons on a hit, dashes on its context, no line twice, and `--` at each gap. */
function textFormat(withContext: boolean): Format {
  let previous: SearchHit | undefined;
  const format = ({ pane }: SearchHit, line: number, text: string, mark: string): string =>
    `${printable([pane.name ?? pane.id, line, text].join(mark))}\n`;
  const context = (hit: SearchHit, first: number, texts: string[]): string =>
    texts.map((text, at) => format(hit, first + at, text, '-')).join('');
  /** The lines after a hit wait for the next hit, which may be among them. */
  const trailing = (most: number): string =>
    previous ? context(previous, previous.line + 1, previous.after?.slice(0, most) ?? []) : '';
  return {
    hit(hit) {
      const between = previous?.pane.id === hit.pane.id ? hit.line - previous.line - 1 : Infinity;
      const unprinted = Math.max(0, between - (previous?.after?.length ?? 0));
      const before = hit.before?.slice(Math.max(0, hit.before.length - unprinted)) ?? [];
      const gap = withContext && previous && unprinted > before.length ? '--\n' : '';
      const lead = trailing(between) + gap + context(hit, hit.line - before.length, before);
      previous = hit;
      return lead + format(hit, hit.line, hit.text, ':');
    },
    end: () => trailing(Infinity),
  };
}
