import { monotonicNow } from '../../host/clock';
import { LIMITS } from '../../protocol/limits';
import type { InputId } from '../../protocol/methods';
import type { PaneRecords, RequestProgress } from './records';

/** Of each kind: as many as one client can have open. When it is reached, the older half is forgotten. */
const KEPT_STREAMS = LIMITS.pendingRequests;

/** With this many notes, a backend of release 0.2.0 may have forgotten some, and has not said so. */
const NOTES_KEPT_BY_0_2 = 256;

type Kind = keyof RequestProgress;

/** A request that is to happen once, although its client may send it again after a break. */
export interface OnceRequest<K extends Kind> {
  /** Present if the request has come before, and has got this far. */
  earlier: { progress: RequestProgress[K] } | undefined;
  /** Names its writes for the keeper, which remembers how they ended. */
  key: string | undefined;
  /** To be called in the same tick as the effect, and just before it, so that the keeper gets both or neither. */
  advance(progress: RequestProgress[K]): void;
}

/** A request that is never sent again after a break, so that its steps need no record. */
export const UNRECORDED = { earlier: undefined, key: undefined, advance() {} };

/**
 * How much of each client's input has reached a pane. A client that asks again after a break says
 * when it first sent that input. If the log has forgotten anything since, a missing entry is `unknown`.
 */
export class InputLog {
  constructor(private readonly records: PaneRecords) {
    if (records.get('inputForgottenAt') !== undefined) return;
    if (records.names('note/').length >= NOTES_KEPT_BY_0_2)
      records.set('inputForgottenAt', monotonicNow());
  }

  /** How many bytes have come from an attachment, whether or not the program got them. */
  bytesReceived(stream: string, firstSentAt: number | undefined): number | 'unknown' {
    const count = this.records.get(`note/input/${stream}`);
    return count ?? (this.mayHaveForgotten(firstSentAt) ? 'unknown' : 0);
  }

  setBytesReceived(stream: string, count: number): void {
    this.makeRoom('input', stream);
    this.records.set(`note/input/${stream}`, count);
  }

  /** Nothing is remembered of a request that has no id. */
  request<K extends Kind>(kind: K, id: InputId | undefined): OnceRequest<K> | 'unknown' {
    if (!id) return UNRECORDED;
    const name: `note/${Kind}/${string}` = `note/${kind}/${id.stream}`;
    const last = this.records.get(name);
    if (last === undefined && this.mayHaveForgotten(id.firstSentAt)) return 'unknown';
    const { number, ...progress } = typeof last === 'object' ? last : { number: last };
    return {
      earlier: number === id.number ? { progress: progress as RequestProgress[K] } : undefined,
      key: `${id.stream}/${id.number}`,
      advance: (next) => {
        this.makeRoom(kind, id.stream);
        this.records.set(name, next ? { number: id.number, ...next } : id.number);
      },
    };
  }

  private mayHaveForgotten(since = Infinity): boolean {
    return (this.records.get('inputForgottenAt') ?? -Infinity) >= since;
  }

  private makeRoom(kind: Kind | 'input', stream: string): void {
    const { records } = this;
    if (records.get(`note/${kind}/${stream}`) !== undefined) return;
    if (records.get('inputForgottenAt') === undefined) records.set('inputForgottenAt', null);
    const names = records.names(`note/${kind}/`);
    if (names.length < KEPT_STREAMS) return;
    records.drop(...names.slice(0, KEPT_STREAMS / 2));
    records.set('inputForgottenAt', monotonicNow());
  }
}
