import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { Debounce } from '../../../common/debounce';
import { codeOf } from '../../../protocol/errors';
import { DisposableStore } from '../../disposables';
import { logError } from '../../notices';
import { type Place, isPlaced, placeKey, placeOf } from '../pane-meta';
import type { TabServices } from '../services';
import { mapLayout } from './layout';
import type { LayoutTracker } from './layout-tracker';
import { placesOf } from './stored-layout';

/** One act, such as closing a tab, is several events, and none says that it is the last. */
const ACT_MS = 30;

/** Writes the layout into the panes' `meta` as it changes, so that a crash loses none of it. */
export class LayoutSaver extends DisposableStore {
  /** The places as of the last change, which has been written or was not this window's to write. */
  private settled = new Map<string, Place>();
  /** Restoring holds the first pause, from the start. */
  private pauses = 1;
  private readonly due = this.own(new Debounce(ACT_MS, () => this.save()));

  constructor(
    private readonly services: TabServices,
    private readonly tracker: LayoutTracker,
  ) {
    super();
    const { window } = vscode;
    const { backend, tabs } = services;
    this.on([tracker.onDidChange, tabs.onDidChange, backend.onDidChangeConnection], () =>
      this.due.schedule(),
    );
    this.own(
      window.onDidCloseTerminal(({ exitStatus }) => {
        // As a window closes, its terminals go one by one. That is no layout to remember.
        if (exitStatus?.reason === vscode.TerminalExitReason.Shutdown) this.pause();
      }),
    );
  }

  /** Writes nothing until `resume`, while the tabs are not where the person put them. */
  pause(): void {
    this.save();
    this.pauses++;
  }

  /**
   * What changed meanwhile was restored, or copied from another window, so it is not written back.
   * It is written along with the next change that is made here.
   */
  resume(): void {
    if (--this.pauses === 0) this.settled = this.places();
  }

  /** Writes the layout at once, whether or not it has changed. */
  saveNow(): void {
    this.settled = new Map();
    this.save();
  }

  private places(): Map<string, Place> {
    return placesOf(mapLayout(this.tracker.layout, (tab) => tab.pane?.id));
  }

  private save(): void {
    const { backend, workspace } = this.services;
    const client = backend.current;
    if (this.pauses > 0 || !client) return;
    const [before, places] = [this.settled, this.places()];
    if (isDeepStrictEqual([...before], [...places])) return;
    this.settled = places;
    // Of two windows on one workspace, the one where the person is decides.
    const isShared = [...places.keys()].some((id) => backend.panes.get(id)!.clients > 1);
    if (isShared && !vscode.window.state.focused) return;
    for (const [id, place] of places) {
      const pane = backend.panes.get(id)!;
      const known = [before.get(id), placeOf(pane, workspace)];
      if (!isPlaced(pane, workspace) || known.every((one) => isDeepStrictEqual(one, place)))
        continue;
      client
        .pane(id)
        .update({ meta: { [placeKey(workspace)]: place } })
        .catch((error: unknown) => codeOf(error) === 'PaneNotFound' || logError(error));
    }
  }
}
