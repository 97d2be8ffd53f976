import * as vscode from 'vscode';
import type { PaneInfo } from '../client';
import { Debounce } from '../common/debounce';
import { messageOf } from '../protocol/errors';
import { registerCommands } from './commands/register';
import { DisposableStore, until } from './disposables';
import { plain, showError } from './notices';
import { inOrder, summarize } from './pane-summary';
import type { Services } from './services';

/** Panes that were lost together are announced together. */
const SETTLE_MS = 700;

/** How long a tab may take to start a shell in its lost pane. */
const REVIVAL_MS = 30_000;

/** The key of the losses that this workspace has been told of. */
const ANNOUNCED = 'interruptionsTold';

/** Offers all that a reboot has interrupted, in one notification and one list. Nothing runs unasked. */
export class ResumeOffer extends DisposableStore {
  private readonly pendingNotice = this.own(new Debounce(SETTLE_MS, () => this.announce()));

  constructor(
    private readonly services: Services,
    private readonly state: vscode.Memento,
  ) {
    super();
    this.own(services.backend.onDidChange(({ type }) => type === 'sync' && this.noteLosses()));
    this.own(registerCommands({ resumeInterrupted: () => this.choose() }));
  }

  /** A task is offered by its own means. */
  private get interrupted(): PaneInfo[] {
    const { backend, tabs } = this.services;
    const all = [...backend.panes.values()];
    return inOrder(all, tabs).filter(({ interrupted, origin }) => interrupted && origin !== 'task');
  }

  private isHere(pane: PaneInfo): boolean {
    return pane.workspace === null || this.services.tabs.isInWorkspace(pane);
  }

  /** A pane keeps its offer when it is revived, but only its loss is news. */
  private noteLosses(): void {
    const losses = this.interrupted
      .filter((pane) => pane.state === 'lost' && this.isHere(pane))
      .map(({ id, endedAt }) => `${id}@${endedAt}`);
    const told = this.state.get<string[]>(ANNOUNCED, []);
    if (losses.every((loss) => told.includes(loss))) return;
    void this.state.update(ANNOUNCED, losses);
    this.pendingNotice.schedule();
  }

  private announce(): void {
    const panes = this.interrupted;
    if (panes.length === 0) return;
    const message =
      panes.length === 1
        ? `This was interrupted: ${panes[0]!.interrupted!.command}`
        : `${panes.length} programs were interrupted.`;
    vscode.window
      .showInformationMessage(plain(message), 'Resume…')
      .then((choice) => choice && this.choose())
      .then(undefined, showError);
  }

  private async choose(): Promise<void> {
    await this.services.backend.client();
    const items = this.interrupted.map((pane) => {
      const { label, directory } = summarize(pane, this.services.tabs);
      const { command, resumes } = pane.interrupted!;
      const texts = { label: plain(label), description: plain(directory), detail: plain(command) };
      return { pane, ...texts, picked: resumes };
    });
    if (items.length === 0)
      return void vscode.window.showInformationMessage('Nothing is interrupted.');
    const chosen = await vscode.window.showQuickPick(items, {
      title: 'Resume Interrupted Programs',
      placeHolder: 'Enter runs the commands that are ticked',
      canPickMany: true,
    });
    const resume = ({ pane, label }: (typeof items)[number]): Promise<void> =>
      this.resume(pane).catch((error) => showError(`${label}: ${messageOf(error)}`));
    await Promise.all((chosen ?? []).map(resume));
  }

  /** A pane of another workspace gets no tab here, since that would take it from its own window. */
  private async resume(pane: PaneInfo): Promise<void> {
    const { backend, tabs } = this.services;
    const handle = await backend.pane(pane.id);
    const isLost = (): boolean => backend.panes.get(pane.id)?.state === 'lost';
    if (isLost() && this.isHere(pane)) {
      await tabs.show(pane.id, true);
      await until(() => !isLost(), [backend.onDidChange], AbortSignal.timeout(REVIVAL_MS)).catch(
        () => {
          throw new Error('Its tab has not started a shell, so nothing was run.');
        },
      );
    } else if (isLost()) await handle.revive();
    await handle.runInterrupted();
  }
}
