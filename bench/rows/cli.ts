import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { compare, inTurn, timed, type Row } from '../measure';
import { SIZE } from '../outer';
import { HISTORY_LINES, filled, withPeers, type PeerPane } from '../peers';
import { workload } from '../workloads';

const RUNS = 9;

async function timeClient(pane: PeerPane) {
  const outer = pane.attach();
  const time = await outer.time('', 'FILLED');
  await outer.close();
  return time;
}

/** What a call of the command costs, against what Node itself takes to start. */
export const cli: Row = (scratch) =>
  withPeers(scratch, async (ours, theirs) => {
    const [screenful, full] = [SIZE.rows, HISTORY_LINES + SIZE.rows].map((lines) =>
      workload(scratch, 'coloured', { lines }),
    );
    const panes = [
      await filled(ours, screenful),
      await filled(ours, full),
      await filled(theirs, full),
    ];
    const [node, ls, attachShort, attach, tmux] = await inTurn(
      [
        () => timed(() => promisify(execFile)(process.execPath, ['-e', '0'])),
        () => timed(() => ours.cli('ls')),
        ...panes.map((pane) => () => timeClient(pane)),
      ],
      RUNS,
    );
    return [
      compare('everpane ls', 'ms', { Everpane: ls, 'node -e 0': node }, 1.8, 2.2),
      compare(
        'everpane attach, to one screenful',
        'ms',
        { Everpane: attachShort, 'node -e 0': node },
        2.6,
        3,
      ),
      compare(
        'everpane attach, to a full history',
        'ms',
        { Everpane: attach, 'node -e 0': node, tmux },
        5.5,
      ),
    ];
  });
