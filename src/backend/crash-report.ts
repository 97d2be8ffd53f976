import { recordCrashes } from '../host/crash-history';
import { describeExit } from '../host/processes/signals';
import type { Home } from '../host/state-directory';
import type { BackendExit } from '../keeper/protocol';
import type { Log } from './log';

/** Writes down, for the log and for `doctor`, how the backends before this one ended. */
export function reportExits(home: Home, log: Log, exits: BackendExit[]): void {
  const crashes = exits
    .filter(({ cause }) => cause !== 'restart')
    .map((exit) => ({ at: exit.at, cause: causeOf(exit) }));
  for (const { cause } of recordCrashes(home, crashes)) log.info(cause);
}

export function reportKeeperDeath(home: Home, log: Log): void {
  const cause = 'The keeper died, and the programs with it.';
  log.info(cause);
  recordCrashes(home, [{ at: Date.now(), cause }]);
}

function causeOf(exit: BackendExit): string {
  const when = exit.healthy ? '' : ' as it started';
  if (exit.cause === 'hang') return `The backend hung${when}, and was replaced.`;
  if (exit.exitCode === null && exit.signal === null)
    return 'The system could not start a backend.';
  const hint =
    exit.signal === 'SIGKILL'
      ? ', which is also how the system ends a process for want of memory'
      : '';
  return `The backend ${describeExit(exit)}${when}${hint}.`;
}
