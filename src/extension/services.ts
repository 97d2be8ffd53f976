import type { BackendMirror } from './backend-mirror';
import type { PaneTabs } from './pane-tabs';

/** All that a feature knows of the rest of the extension. */
export interface Services {
  backend: BackendMirror;
  tabs: PaneTabs;
}
