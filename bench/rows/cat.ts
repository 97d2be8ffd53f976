import { compare, inTurn, type Row } from '../measure';
import { attached, bare, withPeers, type Peer } from '../peers';
import { MB, workload, type Kind } from '../workloads';

/** From Enter until the client shows what comes after the file. */
export function timeCat(peer: Pick<Peer, 'open'>, file: string) {
  const script = `read line; cat '${file}'; printf '\\nFINISHED'; read line`;
  return attached(peer, script, (outer) => outer.time('\r', 'FINISHED'));
}

export function cat(kind: Kind, name: string, limits: { tmux: number; pty?: number }): Row {
  return (scratch) =>
    withPeers(scratch, async (...peers) => {
      const file = workload(scratch, kind, { bytes: 30 * MB });
      const measures = [...peers, bare].map((peer) => () => timeCat(peer, file));
      const [Everpane, tmux, pty] = await inTurn(measures, 3);
      return [
        compare(`cat 30 MB, ${name}: tmux`, 'ms', { Everpane, tmux }, limits.tmux),
        compare(`cat 30 MB, ${name}: bare PTY`, 'ms', { Everpane, 'bare PTY': pty }, limits.pty),
      ];
    });
}
