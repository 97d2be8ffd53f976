/*
 * Every record that backends leave with the keeper, and the only code that writes one. A change is
 * staged, and reaches the keeper in one step with the next request of any kind, or else at the end of
 * the tick. So a record that is set just before a write, with no request between, tells the
 * next backend whether that write happened.
 */
import type { SessionVariables } from '../../protocol/attachment';
import type { Build } from '../../protocol/handshake';
import type { SettingsChanges } from '../../protocol/settings';
import type { Size } from '../../protocol/terminal';
import type { KeeperLink } from '../keeper-link/keeper-link';
import type { CheckedLaunch, Launch } from '../pane/launch';
import type { Link } from '../pane/links';
import type { Description } from '../store/description';
import type { PlacedImage } from '../terminal/types';

/**
 * A new record or field needs no new format. A build that raises it still reads this one, and can
 * no longer hand its panes back to an older build.
 */
const FORMAT = 1;

/** What stays the same from one backend to the next, for as long as their keeper lives. */
export interface InstanceFacts {
  /** What clients prove that they know, to the backend and to the keeper. */
  secret: string;
  /** Holds the sockets and the panes' links. */
  directory: string;
  keeperSocket: string;
  keeperBuild: Build;
  /** The ids of the builds that have served these panes, whose shell scripts may be in use. */
  builds: string[];
  /** The build that the last backend made way for, until one has started. */
  offered?: string;
  /** The build of the last healthy backend. */
  serving: Build;
  /** The builds that were killed from outside as they started. Each gets one more try. */
  killed: string[];
  /** The builds that were offered and did not start, or did not last. */
  refused: string[];
  /** Changes to the settings that could not be written to disk. */
  unsavedSettings?: SettingsChanges;
}

interface BackendValues {
  format: number;
  instance: InstanceFacts;
  /** It is there only while that pane is being replayed, and so outlives a backend that dies of it. */
  [name: `replay/${string}`]: { attempts: number; offset: number };
}

/** A program that the keeper has been asked to run. */
export interface RunRecord {
  number: number;
  program: string;
  args: string[];
  cwd: string;
  size: Size;
  /** For a revived pane: what is shown between its history and the new program. */
  divider?: string;
  /** For a revived pane: what its description keeps of the program before. */
  kept?: Pick<Description, 'offer' | 'standsInFor'>;
  links: Link[];
  /** What Everpane's script puts in its marks. Like the environment, it is never on disk. */
  secret?: string;
}

/** A pane besides its terminal. The keeper holds it for as long as the disk does not have it all. */
export interface PaneRecord {
  description: Description;
  /** Its latest program, which the keeper forgets once a checkpoint has covered its exit. */
  run?: RunRecord;
  /** A close that has been asked for, until the pane is off the disk. */
  closing?: 'erase' | 'reopenable';
  closedIn?: string;
}

/** A restart that has been asked for, until the keeper has started the new program. */
export interface RestartRecord {
  launch: CheckedLaunch;
  divider: string;
  /** The number of the run that it is to follow. */
  replaces: number | undefined;
}

/** A place in the log of one run. */
export interface LogPosition {
  run: number;
  offset: number;
}

export interface CheckpointSummary {
  size: Size;
  /** The oldest line held, and one past the last that has left the screen. */
  first: number;
  to: number;
  position: LogPosition | undefined;
  /** The version of xterm whose private state is in `live`. Release 0.2.0 leaves it out. */
  xterm?: string;
}

/** The requests that happen once, each with what it notes of how far it has got. */
export interface RequestProgress {
  write: undefined;
  /** The pane's `started` when the restart was asked for. */
  restart: { after: number | undefined };
  clear: undefined;
  /** How many writes it has made: one for its text, and one for each key. It `answers` a question. */
  send: { writes: number; answers: boolean };
  /** Its command's index in the journal. */
  run: { index: number };
}

interface PaneValues {
  pane: PaneRecord;
  /** How its last program was started. It has the environment, and so is never on disk. */
  launch: Launch;
  restart: RestartRecord;
  /** The number of the last run that did start. */
  started: number;
  /** It is there while the pane's files may hold something that a person has erased. */
  erasure: true;
  checkpoint: CheckpointSummary;
  /** Part of the checkpoint. Each is large, and is sent only once. */
  [name: `image/${string}`]: PlacedImage;
  /** The output before this has had its effects: queries answered, and attention raised. */
  acted: LogPosition;
  /** Whether something has been typed since `run` last found the prompt empty. */
  'note/typed': boolean;
  /** When the running command began, on the system's monotonic clock. */
  'note/commandStart': number;
  'note/lastOutputAt': number;
  'note/session': SessionVariables;
  /** When the input log last forgot any of the following two kinds, on the monotonic clock. */
  inputForgottenAt: number | null;
  /** How many bytes have come from the attachment with this stream. */
  [name: `note/input/${string}`]: number;
  /** The number of the last request of a kind on this stream, with its progress if it notes any. */
  [name: `note/${keyof RequestProgress}/${string}`]: number | { number: number };
}

/** The parts of a checkpoint. History is named by a serial number and its first line. */
type PaneBytes = 'screen' | 'durable' | 'live' | `history/${string}`;

export interface ClosedPaneSummary {
  description: Description;
  /** When the close was asked for, on the system's monotonic clock. */
  closedAt: number;
  /** The workspace that may reopen it, in place of its own. */
  closedIn?: string;
  size: Size;
  to: number;
}

export type BackendRecords = RecordGroup<BackendValues, never>;
export type PaneRecords = RecordGroup<PaneValues, PaneBytes>;
export type ClosedPaneRecords = RecordGroup<
  { summary: ClosedPaneSummary },
  'history' | 'screen' | 'durable'
>;

/** The records under one prefix. `Values` are JSON, and stay in memory here too. `Bytes` do not. */
class RecordGroup<Values, Bytes extends string> {
  /** What the keeper holds, least recently set first. */
  private readonly held = new Map<string, { value?: unknown; inherited?: Buffer }>();

  constructor(
    private readonly keeper: KeeperLink,
    private readonly prefix: string,
    inherited: [name: string, bytes: Buffer][] = [],
  ) {
    for (const [name, bytes] of inherited) this.held.set(name, { inherited: bytes });
  }

  /** The names that begin like this, least recently set first. */
  names<Start extends string>(start: Start): `${Start}${string}`[] {
    return [...this.held.keys()].filter((name): name is `${Start}${string}` =>
      name.startsWith(start),
    );
  }

  /** Only backends write these, so the value is not validated. */
  get<Name extends keyof Values & string>(name: Name): Values[Name] | undefined {
    const record = this.held.get(name);
    if (record?.inherited) {
      record.value = JSON.parse(record.inherited.toString());
      record.inherited = undefined;
    }
    return record?.value as Values[Name] | undefined;
  }

  set<Name extends keyof Values & string>(name: Name, value: Values[Name]): void {
    this.stage(name, Buffer.from(JSON.stringify(value)), value);
  }

  /** Sets a record, or with null drops it, at once: even before this backend is healthy. */
  setNow<Name extends keyof Values & string>(name: Name, value: Values[Name] | null): void {
    this.keeper.storeNow(
      this.prefix + name,
      value === null ? null : Buffer.from(JSON.stringify(value)),
    );
  }

  /** What an earlier backend left. It is given out once. */
  takeBytes(name: Bytes): Buffer | undefined {
    const bytes = this.held.get(name)?.inherited;
    if (bytes) this.held.set(name, {});
    return bytes;
  }

  setBytes(name: Bytes, bytes: Buffer): void {
    this.stage(name, bytes);
  }

  drop(...names: ((keyof Values & string) | Bytes)[]): void {
    for (const name of names) this.stage(name, null);
  }

  dropAll(): void {
    for (const name of [...this.held.keys()]) this.stage(name, null);
  }

  private stage(name: string, bytes: Buffer | null, value?: unknown): void {
    this.held.delete(name);
    if (bytes) this.held.set(name, { value });
    this.keeper.stage(this.prefix + name, bytes);
  }
}

/** Sorts what earlier backends have left into groups, and gives out each group once. */
export class Records {
  readonly backend: BackendRecords;
  private readonly inherited = new Map<string, [name: string, bytes: Buffer][]>();

  /** It throws if the records are of a later format, so that the backend before takes over again. */
  constructor(private readonly keeper: KeeperLink) {
    for (const [key, bytes] of keeper.inherited) {
      const [prefix = ''] = /^(?:pane|closed)\/[^/]*\//.exec(key) ?? [];
      if (!this.inherited.has(prefix)) this.inherited.set(prefix, []);
      this.inherited.get(prefix)!.push([key.slice(prefix.length), bytes]);
    }
    keeper.inherited.clear();
    this.backend = this.group('');
    if ((this.backend.get('format') ?? FORMAT) > FORMAT)
      throw new Error('A newer backend has left records that this one cannot read.');
    this.backend.set('format', FORMAT);
  }

  /** The ids of the panes, or of the closed panes, whose records have not been given out yet. */
  inheritedIds(kind: 'pane' | 'closed'): string[] {
    return [...this.inherited.keys()].flatMap((prefix) =>
      prefix.startsWith(`${kind}/`) ? prefix.slice(kind.length + 1, -1) : [],
    );
  }

  pane(id: string): PaneRecords {
    return this.group(`pane/${id}/`);
  }

  closedPane(id: string): ClosedPaneRecords {
    return this.group(`closed/${id}/`);
  }

  private group<Values, Bytes extends string>(prefix: string): RecordGroup<Values, Bytes> {
    const inherited = this.inherited.get(prefix);
    this.inherited.delete(prefix);
    return new RecordGroup(this.keeper, prefix, inherited);
  }
}
