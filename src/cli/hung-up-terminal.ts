import { closeSync } from 'node:fs';
import { isatty } from 'node:tty';

/**
 * Lets this process exit normally after its terminal has hung up, as when an SSH link drops. On its
 * way out Node restores the settings of each standard stream that was a terminal, and aborts if that
 * fails. It passes over a stream that is closed (Node's `src/node.cc`, `ResetStdio`).
 */
export function closeHungUpTerminalAtExit(): void {
  const terminals = [0, 1, 2].filter((fd) => isatty(fd));
  process.once('exit', () => {
    for (const fd of terminals) if (!isatty(fd)) closeSync(fd);
  });
}
