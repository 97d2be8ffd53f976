import { directoryProblem } from '../../../host/user-paths';
import { EverpaneError, codeOf } from '../../../protocol/errors';
import { changeDirectoryLine } from '../../../shells/syntax';
import { UNRECORDED } from '../../recovery/input-log';
import type { TerminalEvent } from '../../terminal/types';
import type { Pane } from '../pane';
import { checkRequiredEnv } from '../revival';
import { writeOnce } from './input';
import { runCommand } from './run-command';

/** Types the command that a revived pane has on offer, in its directory, and returns once it has started. */
export async function runInterrupted(pane: Pane, signal: AbortSignal): Promise<void> {
  pane.running();
  const { offer, program, cwd, standsInFor } = pane.description;
  if (!offer) throw new EverpaneError('CommandNotFound', `Pane ${pane.id} has nothing on offer.`);
  const { command, directory } = offer;
  const advice = `Set that in the pane's shell, and run: ${command}`;
  checkRequiredEnv(pane.description, pane.records.get('launch')?.env ?? {}, advice);
  const elsewhere = directory !== null && directory !== cwd;
  const cd = elsewhere ? changeDirectoryLine(program, directory) : undefined;
  const cannotGo = new EverpaneError(
    'DirectoryNotFound',
    `The command was not run, because the shell cannot go to ${directory}.`,
  );
  if (elsewhere && (!cd || (await directoryProblem(directory)))) throw cannotGo;
  if (pane.description.offer !== offer) return;

  const stop = new AbortController();
  const run = (line: string): ReturnType<typeof runCommand> =>
    runCommand(pane, { pane: pane.id, command: line }, UNRECORDED, undefined, stop.signal);
  const abort = (): void => stop.abort();
  const onEvent = ({ type }: TerminalEvent): void => void (type === 'commandStarted' && abort());
  signal.addEventListener('abort', abort);
  try {
    if (cd && (await run(cd)).exitCode !== 0) {
      pane.change({ offer });
      throw cannotGo;
    }
    pane.on('terminal', onEvent);
    await run(command);
  } catch (error) {
    if (codeOf(error) === 'NoShellMarks' && pane.isUntouched && !pane.info().busy) {
      pane.change({ offer: null });
      await writeOnce(
        pane,
        Buffer.from(`${cd ? `${cd} && ` : ''}${command}\r`),
        UNRECORDED,
        signal,
      );
    } else if (codeOf(error) !== 'Cancelled' || signal.aborted) throw error;
  } finally {
    pane.off('terminal', onEvent);
    signal.removeEventListener('abort', abort);
  }
  if (standsInFor) pane.change({ standsInFor: { ...standsInFor, command } });
}
