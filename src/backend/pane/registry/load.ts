import { RecordGroup } from '../../keeper-link/records';
import { blankDescription } from '../../store/description';
import { Pane, type PaneRecord } from '../pane';
import { replayPane } from '../recovery/replay';
import type { PaneServices } from '../services';

/** The start of the keys of a pane's records with the keeper. */
const RECORDS = 'pane/';

export function recordsOf({ keeper }: PaneServices, id: string): RecordGroup {
  return new RecordGroup(keeper, `${RECORDS}${id}/`);
}

/** Takes up the panes on disk and those that the keeper holds, whose records are the newer. The registry gets them oldest first. */
export async function loadPanes(
  services: PaneServices,
  registry: { add(pane: Pane): void; close(pane: Pane, reopenable: boolean): void },
): Promise<void> {
  const { store, keeper, log } = services;
  const groups = RecordGroup.inheritedUnder(keeper, RECORDS);
  const held = new Map<string, PaneRecord>();
  for (const [id, group] of groups) {
    const record = group.takeJson<PaneRecord>('pane');
    if (record)
      held.set(id, { ...record, description: { ...blankDescription(id), ...record.description } });
  }
  const onDisk = store.describeAll().filter(({ id }) => !held.has(id));
  const panes = [...onDisk, ...[...held.values()].map(({ description }) => description)]
    .sort((a, b) => a.createdAt - b.createdAt)
    .map((each) => new Pane(services, each, groups.get(each.id) ?? recordsOf(services, each.id)));
  for (const pane of panes) registry.add(pane);
  for (const pane of panes)
    if (held.has(pane.id)) await replayPane(pane, held.get(pane.id)?.run, keeper, log);
  for (const pane of panes) {
    // Its age counts from now, so that a machine that was off for weeks prunes nothing unseen.
    if (!pane.live && pane.description.endedAt === null) pane.change({ endedAt: Date.now() });
    pane.publishChanges();
    if (pane.live) pane.scheduleCheck();
    const closing = held.get(pane.id)?.closing;
    if (closing) registry.close(pane, closing === 'reopenable');
  }
}
