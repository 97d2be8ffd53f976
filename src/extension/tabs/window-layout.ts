import type { ActiveTabWatcher } from './active-tab-watcher';
import type { LayoutSaver } from './layout/layout-saver';
import type { LayoutTracker } from './layout/layout-tracker';
import type { StepExecutor } from './restore/executor';
import type { TabOpener } from './tab-opener';

/** The parts that read and change where this window's tabs are. */
export interface WindowLayout {
  tracker: LayoutTracker;
  saver: LayoutSaver;
  opener: TabOpener;
  executor: StepExecutor;
  watcher: ActiveTabWatcher;
}
