import type { RecordGroup } from '../../keeper-link/records';

const PREFIX = 'note/';

/** Far more than the clients that can be typing into one pane, or waiting to ask again, at once. */
const KEPT_NOTES = 256;

/**
 * Small values about a pane that outlast a backend but are never on disk. A note reaches the keeper
 * in one step with the next request, so one that is set just before a write says whether that happened.
 */
export class PaneNotes {
  private readonly values = new Map<string, unknown>();

  constructor(private readonly records: RecordGroup) {
    for (const name of records.names(PREFIX)) this.values.set(name, records.takeJson(name));
  }

  get(key: string): unknown {
    return this.values.get(PREFIX + key);
  }

  /** Past the limit, the note that has gone longest without being set is forgotten. */
  set(key: string, value: unknown): void {
    const name = PREFIX + key;
    this.values.delete(name);
    this.values.set(name, value);
    this.records.putJson(name, value);
    if (this.values.size <= KEPT_NOTES) return;
    const [oldest = ''] = this.values.keys();
    this.values.delete(oldest);
    this.records.drop(oldest);
  }

  /** How many bytes of a client's input the pane has received, whether or not the program got them. */
  inputReceived(stream: string): number {
    return Number(this.get(`input/${stream}`) ?? 0);
  }

  countInput(stream: string, bytes: number): void {
    this.set(`input/${stream}`, this.inputReceived(stream) + bytes);
  }
}
