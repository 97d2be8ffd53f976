import type { Command } from 'commander';
import type { SearchHit } from '../../client';
import { printable } from '../../protocol/text';
import { examples } from '../arguments';
import { jsonLine, print } from '../output';
import { withClient } from '../session';

/** One write for each hit would take longer than the search. */
const BATCH_CHARACTERS = 64 * 1024;

export function searchCommand(cli: Command): void {
  cli
    .command('search')
    .description("find text in every pane's history and screen")
    .argument('<TEXT>', 'case matters only if it has a capital letter')
    .option('--regex', 'take TEXT as a JavaScript regular expression')
    .option('--json', 'print an array of objects')
    .addHelpText(
      'after',
      examples(
        "everpane search 'connection refused'",
        "everpane search --regex 'took \\d{4,} ms' --json",
      ),
    )
    .action((text: string, { regex, json }: { regex?: boolean; json?: boolean }) =>
      withClient(async (client) => {
        let [batch, hits] = ['', 0];
        try {
          for await (const hit of client.search(text, { regex })) {
            batch += json ? `${hits > 0 ? ',' : '['}${asJson(hit)}` : asLine(hit);
            hits++;
            if (batch.length < BATCH_CHARACTERS) continue;
            await print(batch);
            batch = '';
          }
        } finally {
          // What was found before a failure is still of use.
          if (hits > 0) await print(json ? `${batch}]\n` : batch);
        }
        if (json && hits === 0) await print('[]\n');
      }),
    );
}

function asLine({ pane, line, text }: SearchHit): string {
  return `${printable(`${pane.name ?? pane.id}:${line}:${text}`)}\n`;
}

function asJson({ pane: { id, name }, line, index, text }: SearchHit): string {
  return jsonLine({ id, name, line, column: index + 1, text }).trimEnd();
}
