import { figure, inTurn, timed, type Result, type Row } from '../measure';
import { HISTORY_LINES, everpane, filled, memoryOf, using } from '../peers';
import { MB, workload } from '../workloads';
import { timeAttach } from './attach';
import { timeCat } from './cat';

const FACTOR = 10;

function growth(work: string, unit: string, [small, large]: number[]): Result {
  const figures = `${figure(small)} ${unit}, then ${figure(large)} ${unit}`;
  return { work, figures, value: large / small, limit: FACTOR };
}

/** A new backend's time to fill panes all at once, the memory that they add, and one attach. */
function fill(scratch: string, panes: number, lines: number) {
  const file = workload(scratch, 'plain', { lines });
  return using(everpane(scratch, lines), async (peer) => {
    const empty = memoryOf(peer);
    const filling = Promise.all(Array.from({ length: panes }, () => filled(peer, file)));
    const time = await timed(() => filling);
    const memory = memoryOf(peer) - empty;
    const [{ pane }] = await filling;
    const [attach] = await inTurn([() => timeAttach(pane)]);
    return { time, memory, attach };
  });
}

export const scale: Row = async (scratch) => {
  const panes = [await fill(scratch, 10, HISTORY_LINES), await fill(scratch, 100, HISTORY_LINES)];
  const history = [await fill(scratch, 1, 100_000), await fill(scratch, 1, 1_000_000)];
  const files = [10, 100].map((size) => workload(scratch, 'plain', { bytes: size * MB }));
  const output = await using(everpane(scratch), (peer) =>
    inTurn(
      files.map((file) => () => timeCat(peer, file)),
      1,
    ),
  );
  return [
    growth(
      '10 to 100 full panes, time to fill',
      'ms',
      panes.map(({ time }) => time),
    ),
    growth(
      '10 to 100 full panes, added memory',
      'MB',
      panes.map(({ memory }) => memory),
    ),
    growth(
      '100,000 to a million lines, attach',
      'ms',
      history.map(({ attach }) => attach),
    ),
    growth(
      '100,000 to a million lines, added memory',
      'MB',
      history.map(({ memory }) => memory),
    ),
    growth('10 to 100 MB of output, cat', 'ms', output),
  ];
};
