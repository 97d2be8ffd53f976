import type { BackendMirror } from '../backend-mirror';
import type { Launcher } from '../shell/launcher';
import type { HostWindow } from '../terminal/link-services';
import type { PaneLabels } from './pane-labels';
import type { TabSet } from './tab-set';

/** What the parts of this folder share. */
export interface TabServices {
  backend: BackendMirror;
  launcher: Launcher;
  window: HostWindow;
  tabs: TabSet;
  labels: PaneLabels;
  /** The workspace that this extension host was started for. */
  workspace: string;
}
