/*
 * The keeper owns the PTYs and is the programs' parent, so that they outlive any backend. It parses
 * no output and writes none to disk. Its arguments are the command that starts the first backend.
 */
import { becomeDaemon } from '../host/processes/daemon';
import { locateHome } from '../host/state-directory';
import { messageOf } from '../protocol/errors';
import { Keeper } from './keeper';
import { loadPtys } from './pty';

// This setting of glibc's keeps the keeper small, but would slow the backend's parsing.
delete process.env.MALLOC_MMAP_THRESHOLD_;

try {
  const [program = '', ...args] = process.argv.slice(2);
  const keeper = new Keeper(loadPtys(), { program, args });
  becomeDaemon('everpane-keeper', locateHome(), () => keeper.supervisor.stop());
  // No fault is worth every program's life. The message is left out, since it could quote input.
  process.on('uncaughtException', ({ name }) => console.error(`The keeper survived a ${name}.`));
  // The log is this process's stderr, and its disk may be full.
  process.stderr.on('error', () => {});
} catch (error) {
  // The client that launched us reads this as the log's last line.
  console.error(messageOf(error));
  process.exit(1);
}
