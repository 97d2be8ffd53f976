import { type EverpaneError, codeOf } from '../protocol/errors';
import { EXIT } from './exit-status';

/**
 * Runs a blocking call under `--timeout`. If the time runs out, it calls `timedOut`, and the
 * command exits with 124.
 */
export async function withTimeout(
  milliseconds: number | undefined,
  work: (signal: AbortSignal | undefined) => Promise<void>,
  timedOut?: (error: EverpaneError) => void,
): Promise<void> {
  try {
    await work(milliseconds === undefined ? undefined : AbortSignal.timeout(milliseconds));
  } catch (error) {
    if (codeOf(error) !== 'Cancelled') throw error;
    process.exitCode = EXIT.timedOut;
    timedOut?.(error as EverpaneError);
  }
}
