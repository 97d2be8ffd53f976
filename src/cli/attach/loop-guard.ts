import { setTimeout as delay } from 'node:timers/promises';
import * as v from 'valibot';
import type { Client, PaneInfo } from '../../client';
import { EverpaneError } from '../../protocol/errors';
import { enclosingPane } from '../../client/program';
import { trySignal } from '../../host/processes/signals';
import { processTable } from '../../host/processes/table';

/** A backend that is stopped must not keep the user from detaching. */
const NOTE_MS = 500;

/** Programs that give their child a terminal of its own, and show that on the one where they run. */
const TERMINAL_RELAYS = /^(sudo|su|runuser|script|asciinema|expect|unbuffer|pipenv|poetry)$/;

/** A pane's note that an `attach` with this pid runs in it, and shows another. */
const noteSchema = v.object({ pane: v.string(), pid: v.pipe(v.number(), v.minValue(1)) });

/** The id of the pane whose terminal this process writes to. */
export async function paneShowingThis(client: Client): Promise<string | undefined> {
  const id = enclosingPane(client.home);
  if (id === undefined) return undefined;
  const pane = (await client.list()).find((each) => each.id === id);
  return runsInPane(pane?.pid) ? id : undefined;
}

/**
 * Whether this process's terminal is that of the pane whose program has this pid. `EVERPANE_PANE`
 * does not tell: a terminal window or an editor that is started from a pane passes it on to its own
 * shells. Where the system cannot be asked, as on Windows, the variable is believed.
 */
export function runsInPane(panePid: number | null | undefined): boolean {
  if (!panePid) return false;
  let place = processTable.entry(process.pid);
  if (!place) return true;
  const paneTerminal = processTable.entry(panePid)?.terminal;
  // A process with no terminal, such as an agent's tool, is where its nearest ancestor with one is.
  let own: string | undefined;
  for (; place; place = processTable.entry(place.parent)) {
    if (TERMINAL_RELAYS.test(place.name)) own = undefined;
    own ??= place.terminal;
    if (own !== undefined && own === paneTerminal) return true;
    // This is the program that made the terminal, such as a window.
    if (own !== place.terminal) return false;
  }
  return false;
}

/**
 * Runs an attach, unless the pane would end up showing itself, directly or through others: its
 * output would then go round for ever.
 */
export async function withoutLoops<T>(
  client: Client,
  target: string,
  attach: () => Promise<T>,
): Promise<T> {
  const here = await paneShowingThis(client);
  if (here === undefined) return attach();
  if (here === target) {
    throw new EverpaneError('PaneShown', 'This is that pane, and it cannot be attached to itself.');
  }
  // The enclosing pane, or the backend, may have gone by now.
  const note = (shows: object | null): Promise<unknown> =>
    client
      .pane(here)
      .update({ meta: { shows } })
      .catch(() => undefined);
  // The note comes first, so that of two attaches that race, at least one sees the other.
  await note({ pane: target, pid: process.pid });
  try {
    if (shownFrom(target, await client.list()).has(here)) {
      throw new EverpaneError(
        'PaneShown',
        `Pane ${target} is showing this one, so it would be attached to itself.`,
      );
    }
    return await attach();
  } finally {
    await Promise.race([note(null), delay(NOTE_MS, undefined, { ref: false })]);
  }
}

function shownFrom(start: string, panes: PaneInfo[]): Set<string> {
  const shown = new Set([start]);
  for (const id of shown) {
    const note = panes.find((pane) => pane.id === id)?.meta.shows;
    // An attach that was killed has left its note behind.
    if (v.is(noteSchema, note) && trySignal(note.pid, 0)) shown.add(note.pane);
  }
  return shown;
}
