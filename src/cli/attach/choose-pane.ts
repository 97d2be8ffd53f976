import { createInterface } from 'node:readline';
import type { PaneInfo } from '../../client';
import { EverpaneError } from '../../protocol/errors';
import { note, print } from '../output';
import { table } from '../table';

const NEW = 'n';

/** Asks which pane to attach to. Gives nothing if the user backs out. */
export async function choosePane(panes: PaneInfo[]): Promise<PaneInfo | 'new' | undefined> {
  if (panes.length === 0) {
    throw new EverpaneError(
      'PaneNotFound',
      'There is no pane to attach to. Start one with "everpane attach --create".',
    );
  }
  // The likeliest come last, nearest to the question.
  const ordered = panes.toSorted((a, b) => +(a.state === 'running') - +(b.state === 'running'));
  await print(table(ordered.map(row)));
  const prompt = `Attach to which? (a number or a name, "${NEW}" for a new pane) `;
  const lines = createInterface({ input: process.stdin, output: process.stdout, prompt });
  try {
    lines.prompt();
    for await (const line of lines) {
      const answer = line.trim();
      const named = ordered.filter(({ id, name }) => answer === id || answer === name);
      const numbered = /^\d+$/.test(answer) ? ordered[Number(answer) - 1] : undefined;
      const pane = numbered ?? (named.length === 1 ? named[0] : undefined);
      if (pane) return pane;
      if (answer === NEW) return 'new';
      if (answer === 'q') return undefined;
      if (answer) note(`Give a number from 1 to ${ordered.length}, or "q" to leave.`);
      lines.prompt();
    }
    await print('\n');
    return undefined;
  } finally {
    lines.close();
  }
}

function row(pane: PaneInfo, index: number): string[] {
  return [
    `${index + 1})`,
    pane.name ?? pane.id,
    pane.foreground ?? pane.state,
    pane.cwd,
    pane.attention?.message ?? '',
  ];
}
