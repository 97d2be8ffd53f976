import { randomToken } from '../../host/ipc/proof';
import { socketDirectory, socketPath } from '../../host/ipc/socket-path';
import type { Home } from '../../host/state-directory';
import { type Build, isNewer } from '../../protocol/handshake';
import type { SettingsChanges } from '../../protocol/settings';
import type { KeeperLink } from './keeper-link';

const KEY = 'instance';

interface InstanceFacts {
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

/** What stays the same from one backend to the next, for as long as their keeper lives. */
export class InstanceRecord {
  /** Whether this is the keeper's first backend. */
  readonly first: boolean;
  /** A newer build that was to take over, in whose place this one has started. */
  readonly failedBuild: string | undefined;
  facts: Readonly<InstanceFacts>;

  constructor(
    private readonly link: KeeperLink,
    home: Home,
    build: Build,
  ) {
    const inherited = link.inherited.get(KEY);
    this.first = !inherited;
    this.facts = inherited
      ? (JSON.parse(inherited.toString()) as InstanceFacts)
      : newFacts(home, link.pid, build);
    const { offered, serving, killed, refused, builds } = this.facts;
    const displaced = isNewer(serving, build) ? serving.id : undefined;
    const failed = offered === build.id ? undefined : (offered ?? displaced);
    const last = link.exits.at(-1);
    const excused =
      failed && !killed.includes(failed) && last?.signal === 'SIGKILL' && last.cause !== 'hang';
    this.failedBuild = excused ? undefined : failed;
    this.change({
      offered: undefined,
      serving: build,
      builds: [...new Set([...builds, build.id])],
      killed: excused ? [...killed, failed] : killed,
      refused: this.failedBuild ? [...refused, this.failedBuild] : refused,
    });
  }

  change(changes: Partial<InstanceFacts>): void {
    this.facts = { ...this.facts, ...changes };
    this.link.stage(KEY, Buffer.from(JSON.stringify(this.facts)));
  }
}

function newFacts(home: Home, keeperPid: number, keeperBuild: Build): InstanceFacts {
  const directory = socketDirectory(home.run);
  const keeperSocket = socketPath(directory, keeperPid);
  return {
    secret: randomToken(),
    directory,
    keeperSocket,
    keeperBuild,
    serving: keeperBuild,
    builds: [],
    killed: [],
    refused: [],
  };
}
