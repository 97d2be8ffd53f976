import type { HistoryLimits, Size } from '../../protocol/terminal';
import { Terminal } from './model';
import type { TerminalListener, TerminalModel } from './types';

export type * from './types';

export function createTerminal(
  options: { size: Size; history: HistoryLimits },
  listener: TerminalListener,
): TerminalModel {
  return new Terminal(options, listener);
}
