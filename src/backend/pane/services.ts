import type { Home } from '../../host/state-directory';
import type { PaneEvent } from '../../protocol/events';
import type { KeeperLink } from '../keeper-link/keeper-link';
import type { Log } from '../log';
import type { Store } from '../store/store';

/** What every pane needs of the backend around it. */
export interface PaneServices {
  home: Home;
  keeper: KeeperLink;
  store: Store;
  log: Log;
  /** Where panes' symlinks go, on a system that has them. */
  linkDirectory: string | undefined;
  publish(event: PaneEvent): void;
}
