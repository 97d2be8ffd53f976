import { clip } from '../../common/text';
import { LIMITS } from '../../protocol/limits';
import type { Attention } from '../../protocol/pane';
import type { TerminalEvent } from '../terminal/types';

/** A person waits for a shorter command. For a longer one, they turn to something else. */
const LONG_COMMAND_MS = 10_000;

export type AttentionCause = Pick<Attention, 'reason' | 'message'>;

/** Why a terminal's event deserves a person's attention, if it does. */
export function attentionCause(
  event: TerminalEvent,
  commandMs: number,
): AttentionCause | undefined {
  if (event.type === 'bell') return { reason: 'bell', message: 'Rang the bell' };
  if (event.type === 'notification') return { reason: 'notification', message: event.message };
  if (event.type !== 'commandFinished' || commandMs < LONG_COMMAND_MS) return undefined;
  const outcome = event.exitCode ? `failed with status ${event.exitCode}` : 'finished';
  const command = clip(event.commandLine ?? '', LIMITS.nameLength) || 'A command';
  return { reason: 'command', message: `${command} ${outcome}` };
}

/** The mark after this cause. A bell says less than any mark that is already there, and a repeat says nothing new. */
export function nextAttention(
  current: Attention | null,
  { reason, message }: AttentionCause,
): Attention {
  const text = clip(message, LIMITS.messageLength);
  if (current && (reason === 'bell' || (current.reason === reason && current.message === text))) {
    return current;
  }
  return { reason, message: text, at: Date.now() };
}
