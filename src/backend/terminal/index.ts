/**
 * A pane's terminal, with no I/O and no timers. Output goes through the folders in this order:
 * gate/ → screen/ → history/, which snapshot/ turns into output for clients and save/ into records.
 * shell-integration/ follows the marks that a shell prints on the way.
 */
import { Terminal, type TerminalOptions } from './terminal';
import type { TerminalListener, TerminalModel } from './types';

export { plainText } from './history/encoded-rows';
export { storedCommands, storedFloor } from './save/durable-state';
export { storedScreenText } from './save/stored-screen-text';
export { cutCommandOutput } from './shell-integration/journal';
export type * from './types';

export function createTerminal(
  options: TerminalOptions,
  listener: TerminalListener,
): TerminalModel {
  return new Terminal(options, listener);
}
