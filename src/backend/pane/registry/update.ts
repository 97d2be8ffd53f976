import type { Params } from '../../../protocol/methods';
import type { PaneInfo } from '../../../protocol/pane';
import type { Pane } from '../pane';
import { mergeMeta } from './meta';

const ACTIVITY_MESSAGES = { waiting: 'Waiting for you', done: 'Done' };

/** Changes what a client may change in a pane's description. */
export function updatePane(
  pane: Pane,
  { name, workspace, meta, activity, resume }: Params<'update'>,
): PaneInfo {
  pane.change({
    ...(name !== undefined && { name }),
    ...(workspace !== undefined && { workspace }),
    ...(meta && { meta: mergeMeta(pane.description.meta, meta) }),
    ...(activity !== undefined && { activity }),
    ...(activity === 'working' && { attention: null }),
    ...(resume !== undefined && { resume }),
  });
  if (activity === 'waiting' || activity === 'done')
    pane.mark({ reason: 'notification', message: ACTIVITY_MESSAGES[activity] });
  return pane.publishChanges();
}
