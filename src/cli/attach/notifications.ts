import type { Client } from '../../client';
import { printable } from '../../common/text';
import { writeToTerminal } from './raw-terminal';

const PREFIX = 'Everpane: ';

/**
 * Passes each pane's call for attention to this process's terminal, as a notification (OSC 9) and a
 * bell for terminals that have none. The pane that is attached is being looked at, and makes no call.
 */
export function forwardAttention(client: Client, except: string | undefined): Promise<() => void> {
  let marks: Map<string, number | undefined> | undefined;
  return client.subscribe((event) => {
    const panes = event.type === 'sync' ? event.panes : 'pane' in event ? [event.pane] : [];
    const isFirstSync = !marks;
    marks ??= new Map();
    for (const { id, name, attention } of panes) {
      const isNew = attention && attention.at !== marks.get(id);
      if (event.type === 'closed') marks.delete(id);
      else marks.set(id, attention?.at);
      // A menu that runs inside a pane marks that pane in turn, and two such would never stop.
      if (!isNew || isFirstSync || id === except || attention.message.startsWith(PREFIX)) continue;
      writeToTerminal(
        `\x1b]9;${PREFIX}${printable(`${name ?? id}: ${attention.message}`)}\x07\x07`,
      );
    }
  });
}
