import { basename } from 'node:path';
import type { ExitStatus, PaneInfo } from '../../protocol/pane';
import type { Description } from '../store/description';
import type { TerminalModel } from '../terminal/types';
import { interruptionOf } from './revival';
import type { Run } from './run';
import { describeStatus } from './status';

export const NO_STATUS: ExitStatus = { exitCode: null, signal: null };

/** A pane as clients see it. */
export function describePane(
  description: Description,
  clients: number,
  running?: { run: Run; terminal: TerminalModel },
): PaneInfo {
  const {
    size,
    status,
    offer,
    history,
    commandCwd,
    standsInFor,
    runStart,
    requiredEnv,
    ...described
  } = description;
  const common = {
    ...described,
    ...size,
    ...(status ?? NO_STATUS),
    ...describeStatus(description, running !== undefined),
    clients,
  };
  if (!running) {
    const state = status ? 'exited' : 'lost';
    return {
      ...common,
      state,
      interrupted: interruptionOf(description),
      pid: null,
      foreground: null,
      busy: false,
      progress: null,
      phase: 'none',
    };
  }
  const { pid, interactive, foreground, lastOutputAt = description.lastOutputAt } = running.run;
  const { phase, title, commandLine = null, progress = null } = running.terminal;
  const busy = phase === 'none' ? !(foreground?.atRest ?? interactive) : phase === 'command';
  return {
    ...common,
    state: 'running',
    pid,
    interrupted: offer,
    foreground: description.agent?.name ?? foreground?.name ?? basename(description.program),
    busy,
    phase,
    title,
    commandLine,
    progress,
    lastOutputAt,
  };
}
