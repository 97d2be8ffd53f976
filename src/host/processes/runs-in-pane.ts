import { spawnSync } from 'node:child_process';
import { readIfThere } from '../system-files';

interface ProcessPlace {
  parent: number;
  name: string;
  /** Its controlling terminal, if it has one. */
  terminal: string | undefined;
}

/** Programs that give their child a terminal of its own, and show that on the one where they run. */
const TERMINAL_RELAYS = /^(sudo|su|runuser|script|asciinema|expect|unbuffer|pipenv|poetry)$/;

/**
 * Whether this process's terminal is that of the pane whose program has this pid. `EVERPANE_PANE`
 * does not tell: a terminal window or an editor that is started from a pane passes it on to its own
 * shells. Where the system cannot be asked, as on Windows, the variable is believed.
 */
export function runsInPane(panePid: number | null | undefined): boolean {
  if (!panePid) return false;
  let place = placeOf(process.pid);
  if (!place) return true;
  const paneTerminal = placeOf(panePid)?.terminal;
  // A process with no terminal, such as an agent's tool, is where its nearest ancestor with one is.
  let own: string | undefined;
  for (; place; place = placeOf(place.parent)) {
    if (TERMINAL_RELAYS.test(place.name)) own = undefined;
    own ??= place.terminal;
    if (own !== undefined && own === paneTerminal) return true;
    // This is the program that made the terminal, such as a window.
    if (own !== place.terminal) return false;
  }
  return false;
}

function placeOf(pid: number): ProcessPlace | undefined {
  if (process.platform === 'win32' || pid < 1) return undefined;
  if (process.platform === 'linux') {
    const stat = /\((.*)\) \S (\d+) \S+ \S+ (\S+)/s.exec(readIfThere(`/proc/${pid}/stat`) ?? '');
    const [, name = '', parent, terminal] = stat ?? [];
    if (!stat) return undefined;
    return { parent: Number(parent), name, terminal: terminal === '0' ? undefined : terminal };
  }
  const args = ['-o', 'ppid=', '-o', 'tty=', '-o', 'ucomm=', '-p', String(pid)];
  const { stdout } = spawnSync('/bin/ps', args, { encoding: 'utf8' });
  const [parent, terminal, name = ''] = (stdout ?? '').trim().split(/\s+/);
  if (!terminal) return undefined;
  return { parent: Number(parent), name, terminal: /^\?/.test(terminal) ? undefined : terminal };
}
