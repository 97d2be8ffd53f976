import { EverpaneError } from '../../../protocol/errors';
import { LIMITS } from '../../../protocol/limits';
import type { Meta } from '../../../protocol/pane';

/** Merges key by key. Null removes a key. */
export function mergeMeta(current: Meta, changes: Meta): Meta {
  const meta = Object.fromEntries(
    Object.entries({ ...current, ...changes }).filter(([, value]) => value !== null),
  );
  if (Buffer.byteLength(JSON.stringify(meta)) > LIMITS.metaBytes) {
    throw new EverpaneError(
      'LimitExceeded',
      `A pane's meta can hold at most ${LIMITS.metaBytes} bytes.`,
    );
  }
  return meta;
}
