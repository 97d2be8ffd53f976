import type { PaneInfo } from '../protocol/pane';

/**
 * A pane's place in every list from which a person picks one: 0 if it waits for an answer, 1 if it
 * has a mark or is done, 2 if it is running otherwise, and 3 if it has finished.
 */
export function urgency({ state, activity, attention }: PaneInfo): number {
  if (state !== 'running') return attention ? 1 : 3;
  return activity === 'waiting' ? 0 : attention || activity === 'done' ? 1 : 2;
}
