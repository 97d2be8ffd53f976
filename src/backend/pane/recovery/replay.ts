import type { KeeperLink } from '../../keeper-link/keeper-link';
import type { Log } from '../../log';
import type { Pane } from '../pane';
import type { RunRecord } from '../program/program';

/** After this many backends have died in a pane's replay, the next skips the output that killed them. */
const SKIP_AFTER = 2;

/** A long replay says this often that it is getting on, so that the keeper does not take it for a hang. */
const PROGRESS_MS = 500;

/** CAN ends any sequence that the output before it has begun. */
const SKIP_NOTE = Buffer.from(
  '\x18\r\n\x1b[0;7m Everpane: some output was skipped here, because it crashed the backend. \x1b[0m\r\n',
);

/** A record that is there only while a pane is being replayed, and so outlives a backend that dies of it. */
interface ReplayMarker {
  attempts: number;
  /** How far the last attempt got. */
  offset: number;
}

/** Brings a pane that the keeper holds up to date: its checkpoint, and then its program's log. */
export async function replayPane(
  pane: Pane,
  run: RunRecord | undefined,
  keeper: KeeperLink,
  log: Log,
): Promise<void> {
  const key = `replay/${pane.id}`;
  const left = keeper.inherited.get(key);
  const marker = left ? (JSON.parse(left.toString()) as ReplayMarker) : { attempts: 0, offset: 0 };
  const mark = (attempts: number, offset: number): void =>
    keeper.storeNow(key, Buffer.from(JSON.stringify({ attempts, offset })));
  const skipping = marker.attempts >= SKIP_AFTER;
  // If skipping has not been enough, the checkpoint itself is to blame, and the disk's copy serves.
  const withCheckpoint = marker.attempts <= SKIP_AFTER;

  mark(marker.attempts + 1, marker.offset);
  await keeper.written();
  const program = pane.life.resume(run, { withCheckpoint });
  if (program) {
    const { log: reader } = program;
    const { end } = reader;
    if (skipping) {
      program.skip = { from: withCheckpoint ? marker.offset : 0, to: end, note: SKIP_NOTE };
      log.warn(
        `skipped:${pane.id}`,
        `Some output of pane ${pane.id} crashed the backend, and has been skipped.`,
      );
    }
    let markedAt = performance.now();
    while (reader.offset < end && reader.end > reader.offset) {
      // The attempt before the one that skips notes every step, so that as little as possible is lost.
      if (marker.attempts + 1 === SKIP_AFTER || performance.now() - markedAt > PROGRESS_MS) {
        mark(marker.attempts + 1, skipping ? marker.offset : reader.offset);
        markedAt = performance.now();
      }
      reader.takeTurn();
    }
  }
  if (!skipping) return keeper.storeNow(key, null);
  // The keeper gets the new checkpoint only once this backend is healthy. Until then the marker
  // must stay, or the next backend would replay the output that was skipped, and crash on it.
  mark(marker.attempts, marker.offset);
  pane.checkpoint();
  keeper.stage(key, null);
}
