import { LIMITS } from '../../protocol/limits';
import type { Attention } from '../../protocol/pane';
import { clip } from '../../protocol/text';
import type { TerminalEvent } from '../terminal/types';

/** A person waits for a shorter command. For a longer one, they turn to something else. */
const LONG_COMMAND_MS = 10_000;

export type Cause = Pick<Attention, 'reason' | 'message'>;

/** Says which of a terminal's events deserve a person's attention. */
export class AttentionRules {
  private commandStart: number | undefined;

  causeIn(event: TerminalEvent): Cause | undefined {
    switch (event.type) {
      case 'bell':
        return { reason: 'bell', message: 'Rang the bell' };
      case 'notification':
        return { reason: 'notification', message: event.message };
      case 'commandStarted':
        this.commandStart = performance.now();
        return undefined;
      case 'commandFinished': {
        const took = performance.now() - (this.commandStart ?? Infinity);
        this.commandStart = undefined;
        if (took < LONG_COMMAND_MS) return undefined;
        const outcome = event.exitCode ? `failed with status ${event.exitCode}` : 'finished';
        const command = clip(event.commandLine ?? '', LIMITS.nameLength) || 'A command';
        return { reason: 'command', message: `${command} ${outcome}` };
      }
      default:
        return undefined;
    }
  }
}

/** A bell says less than any mark that is already there, and a repeat says nothing new. */
export function raised(current: Attention | null, { reason, message }: Cause): Attention {
  const text = clip(message, LIMITS.messageLength);
  if (current && (reason === 'bell' || (current.reason === reason && current.message === text))) {
    return current;
  }
  return { reason, message: text, at: Date.now() };
}
