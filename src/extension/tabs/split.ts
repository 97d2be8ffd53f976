import { splitDirectory } from '../shell/directory';
import { tabMetaOf } from './pane-meta';
import type { TabServices } from './services';
import { ShellTab } from './shell-tab';
import type { Tab } from './tab';
import type { TabOpener } from './tab-opener';

/** Where a split of this tab starts. */
export async function directoryForSplit({ backend }: TabServices, parent: Tab): Promise<string> {
  const id = await parent.link.settledPaneId();
  const pane = id ? await (await backend.pane(id)).info() : undefined;
  return splitDirectory({ initial: pane && tabMetaOf(pane).initialCwd, current: pane?.cwd ?? '' });
}

/** Opens a new shell beside a tab, and gives it the focus. */
export async function openSplit(
  services: TabServices,
  opener: TabOpener,
  parent: Tab,
  typedAhead: Buffer[] = [],
): Promise<void> {
  const tab = ShellTab.forNewShell(services, { cwd: () => directoryForSplit(services, parent) });
  for (const input of typedAhead) tab.link.type(input);
  await opener.openBeside(tab, parent);
  tab.terminal?.show();
}
