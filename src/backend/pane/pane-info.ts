import { basename } from 'node:path';
import type { ExitStatus, PaneInfo } from '../../protocol/pane';
import type { Description } from '../store/description';
import type { TerminalModel } from '../terminal/types';
import type { ProgramActivity } from './program/activity';

export const NO_STATUS: ExitStatus = { exitCode: null, signal: null };

/** What only a running pane has. `activity` is from the last look at its program, if there has been one. */
export interface RunningFacts {
  pid: number;
  interactive: boolean;
  terminal: TerminalModel;
  activity: ProgramActivity | undefined;
  lastOutputAt: number | null;
}

/** A pane as clients see it. */
export function describePane(
  description: Description,
  clients: number,
  running?: RunningFacts,
): PaneInfo {
  const { size, status, history: _history, commandCwd: _commandCwd, ...described } = description;
  const common = { ...described, ...size, ...(status ?? NO_STATUS), clients };
  if (!running) {
    const state = status ? 'exited' : 'lost';
    return {
      ...common,
      state,
      pid: null,
      foreground: null,
      busy: false,
      progress: null,
      phase: 'none',
    };
  }
  const { pid, interactive, terminal, activity, lastOutputAt } = running;
  const { phase, title, commandLine = null, progress = null } = terminal;
  const foreground = activity?.foreground ?? basename(description.program);
  const busy = phase === 'none' ? !(activity?.atRest ?? interactive) : phase === 'command';
  return {
    ...common,
    state: 'running',
    pid,
    foreground,
    busy,
    phase,
    title,
    commandLine,
    progress,
    lastOutputAt,
  };
}
