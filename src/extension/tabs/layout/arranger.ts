import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import type { BackendEvent, PaneInfo } from '../../../client';
import { Debounce } from '../../../common/debounce';
import { DisposableStore } from '../../disposables';
import { log, logError } from '../../notices';
import { terminalSettings } from '../../settings';
import { layoutKey, tabKeyOf, tabMetaOf, taskKeyOf } from '../pane-meta';
import { ShellTab } from '../shell-tab';
import type { Tab, TabServices } from '../tab';
import { editorCaughtUp, untilEditor } from '../wait';
import { FileActivity } from './file-activity';
import {
  type EditorSlot,
  type Layout,
  emptyLayout,
  filterLayout,
  groupOf,
  mapLayout,
  movedTabs,
  slotOf,
  withActive,
  withChanges,
  withRoomForMissing,
  withSlotsOf,
  withTabAsIn,
} from './layout';
import { LayoutTracker } from './layout-tracker';
import { type EditorState, type Step, planSteps, tabsChangedBy } from './plan';
import { StepExecutor } from './step-executor';
import { WantedLayout } from './wanted-layout';

/** One act, such as closing a tab, is several events, and none says that it is the last. */
const ACT_MS = 30;

/** A caller may type into a new terminal, so it is told if that fails. A busy editor gets this long. */
const NEW_TERMINAL_MS = 20_000;

/**
 * Makes the editor show the wanted layout. All that moves tabs goes through its one queue. What
 * changes during a step is that step's doing. Every other change is the person's, and goes into the
 * wanted layout.
 */
export class Arranger extends DisposableStore {
  private readonly wanted: WantedLayout;
  private readonly files: FileActivity;
  private readonly due = this.own(
    new Debounce(ACT_MS, () => void this.enqueue(() => this.arrange()).catch(logError)),
  );
  /** What the editor showed when its changes were last accounted for. */
  private seen: Layout = emptyLayout();
  /** The keys of tasks that the editor is about to give a terminal. */
  private readonly awaited = new Set<string>();
  /** What was in front in the stored layout. The editor's start-up terminal can cover that. */
  private restoredFront: Partial<Layout> = {};
  /**
   * Columns that a plan has begun to open tabs in, until one has put them in order. Each has the other
   * editor that it showed, if any, before the first tab covered that.
   */
  private readonly unfinished = new Map<number, number | undefined>();
  private queue: Promise<unknown> = Promise.resolve();
  private isWorking = false;
  private isShuttingDown = false;

  readonly tracker: LayoutTracker;
  readonly executor: StepExecutor;

  constructor(
    private readonly services: TabServices,
    state: vscode.Memento,
  ) {
    super();
    const { window, TerminalExitReason } = vscode;
    const { backend, tabs } = services;
    const tracker = (this.tracker = this.own(new LayoutTracker(tabs)));
    this.files = this.own(new FileActivity(tabs, () => this.isWorking || !this.wanted.isRestored));
    this.executor = this.own(new StepExecutor(tabs, tracker, this.files, state));
    this.wanted = this.own(new WantedLayout(services));
    this.on([tracker.onDidChange, backend.onDidChangeConnection, this.files.onDidPause], () =>
      this.due.schedule(),
    );
    this.own(backend.onDidChange((event) => this.paneChanged(event)));
    // Of several windows, the one where the person is comes back as it was.
    let hadFocus = window.state.focused;
    this.on([window.onDidChangeWindowState], () => {
      this.wanted.isChanged ||= window.state.focused && !hadFocus;
      hadFocus = window.state.focused;
      this.due.schedule();
    });
    this.on([window.onDidChangeActiveTerminal], () => this.isWorking || this.turnToActive());
    // A running pane's attachment tells the backend when it is looked at. A finished one has none.
    this.own(
      tabs.onDidChange(
        (tab) => tab.hasFocus && tab.pane?.state !== 'running' && this.clearMark(tab),
      ),
    );
    this.own(
      window.onDidCloseTerminal(({ exitStatus }) => {
        // As a window closes, its terminals go one by one. That is no layout to remember.
        this.isShuttingDown ||= exitStatus?.reason === TerminalExitReason.Shutdown;
      }),
    );
  }

  /** Returns once the editor shows what the person has just done to a pane, and that is stored. */
  update(): Promise<void> {
    return this.enqueue(async () => {
      await this.arrange();
      this.wanted.save({ isAsked: true });
    });
  }

  /** Gives these panes their tabs. For those that the editor will give a task's terminal, it waits. */
  restore(panes: PaneInfo[], returnsAsTask: (pane: PaneInfo) => boolean): Promise<void> {
    return this.enqueue(async () => {
      const { wanted } = this;
      for (const pane of panes) {
        if (returnsAsTask(pane)) this.awaited.add(tabKeyOf(pane));
        else wanted.requested.add(pane.id);
      }
      wanted.restore();
      if (wanted.layout.editors.length > 0) await this.files.untilKnown();
      if (this.files.last) this.leaveFileInFront();
      const { front, active, focused } = wanted.layout;
      this.restoredFront = { front, active, focused };
      await this.arrange();
    });
  }

  /** Stops waiting for a task's terminal. If none has come, the pane gets a plain tab. */
  endWait(pane: PaneInfo): Promise<void> {
    return this.enqueue(async () => {
      this.wanted.requested.add(pane.id);
      await this.arrange().finally(() => this.awaited.delete(tabKeyOf(pane)));
    });
  }

  /** Brings a pane's tab forward. One that it lacks opens where it last was. */
  show(paneId: string, focus: boolean): Promise<void> {
    return this.enqueue(async () => {
      const { wanted } = this;
      this.files.end();
      wanted.requested.add(paneId);
      wanted.follow();
      const [key, pane] = [...wanted.panes()].find(([, { id }]) => id === paneId) ?? [];
      if (!key) return;
      const { tabs, workspace } = this.services;
      const isFirstTime = !tabs.forKey(key) && !pane?.meta[layoutKey(workspace)];
      if (isFirstTime && terminalSettings().get('defaultLocation') === 'editor') {
        const column = vscode.window.tabGroups.activeTabGroup.viewColumn;
        const editors = [{ tab: key, column, index: Infinity, front: true }];
        wanted.layout = withTabAsIn(wanted.layout, key, { ...emptyLayout(), editors });
      }
      wanted.layout = withActive(wanted.layout, key, focus);
      await this.arrange(key);
      wanted.save({ isAsked: true });
      this.turnToActive();
    });
  }

  /** Opens a new shell's tab with the focus: beside another, in a column, or where the settings say. */
  open(tab: ShellTab, place?: Tab | vscode.ViewColumn): Promise<void> {
    const { tabs } = this.services;
    const { opener } = this.executor;
    return this.asPerson(async () => {
      // The other tab may have been given a new terminal while this waited for its turn.
      const parent = typeof place === 'object' && tabs.forKey(place.key);
      if (parent) await opener.openBeside(tab, parent);
      else opener.open(tab, typeof place === 'number' ? place : undefined);
      tab.terminal?.show();
      const isActive = (): boolean => tabs.active === tab || !tabs.has(tab);
      if (!(await untilEditor(tabs, 'show a new terminal', isActive, NEW_TERMINAL_MS)))
        throw new Error('The editor did not show the new terminal.');
    });
  }

  /** Does work that a person has asked for, whose effects are as much theirs as if they had clicked. */
  asPerson(work: () => Promise<unknown>): Promise<void> {
    return this.enqueue(async () => {
      await work();
      this.takeChanges({ isAsked: true });
      this.turnToActive();
    });
  }

  /** Closes the editor's start-up terminal, and shows again what it has covered. */
  closeStartupTerminal(terminal: vscode.Terminal): Promise<void> {
    return this.enqueue(async () => {
      const { wanted } = this;
      if (!wanted.layout.front) wanted.layout = { ...wanted.layout, ...this.restoredFront };
      terminal.dispose();
      await untilEditor(this.services.tabs, 'close a terminal', () => terminal.exitStatus);
      await editorCaughtUp();
      this.seen = this.shown;
      await this.arrange();
    });
  }

  /** The editor takes a tab out of the editor area before it says that its terminal has closed. */
  wasInEditorArea({ key }: Tab): boolean {
    return slotOf(this.seen, key) !== undefined;
  }

  private get shown(): Layout {
    return mapLayout(this.tracker.layout, ({ key }) => key);
  }

  /** The tabs of the editor area whose positions count. In an unfinished column they are accidents. */
  private get shownSlots(): Pick<Layout, 'editors'> {
    return { editors: this.shown.editors.filter(({ column }) => !this.unfinished.has(column)) };
  }

  private enqueue(job: () => Promise<void>): Promise<void> {
    const done = this.queue.then(async () => {
      // A tab that has just left the editor area may be about to close, and not be in the panel at all.
      if (this.shown.panel.flat().some((key) => slotOf(this.seen, key))) await editorCaughtUp();
      if (this.isShuttingDown) return;
      this.takeChanges();
      this.isWorking = true;
      await job().finally(() => (this.isWorking = false));
      if (!this.isShuttingDown) this.wanted.save();
    });
    this.queue = done.catch(() => {});
    return done;
  }

  /** Takes into the wanted layout what other windows have done, and on top of that what the person has. */
  private takeChanges(how?: { isAsked: boolean }): void {
    const { wanted, seen, shown } = this;
    wanted.follow();
    if (isDeepStrictEqual(shown, seen)) return;
    const { front, active, focused } = wanted.layout;
    const unchosen = this.isAwaitedTaskActive() && { front, active, focused };
    const changed = withSlotsOf(withChanges(wanted.layout, seen, shown), this.shownSlots);
    wanted.layout = { ...changed, ...unchosen };
    wanted.isChanged = true;
    wanted.save(how);
    this.seen = shown;
  }

  /** A task whose `presentation` asks for it is revealed, also when it is run only to attach. */
  private isAwaitedTaskActive(): boolean {
    const { active } = this.services.tabs;
    if (active) return this.awaited.has(active.key);
    return this.awaited.size > 0 && !!vscode.window.activeTerminal?.creationOptions.name;
  }

  /** `revealed` is the key of a tab that the person has asked to see. */
  private async arrange(revealed?: string): Promise<void> {
    const { wanted, services } = this;
    if (this.isShuttingDown) return;
    const reveal = revealed !== undefined;
    const layout = this.layoutToShow(reveal);
    const steps = planSteps(layout, this.editorState(reveal), reveal);
    const other = services.tabs.active ? undefined : vscode.window.activeTerminal;
    const make = (key: string): ShellTab | undefined => {
      const pane = wanted.panes().get(key);
      return pane && ShellTab.forPane(services, key, pane, key !== revealed);
    };
    if (steps.length > 0) log.info(`Arranging tabs: ${JSON.stringify(steps)}`);
    for (const step of steps) {
      if (step.type === 'openInColumn') this.beginColumn(step.column, layout);
      const { isDone, hasTurned } = await this.files.during(() =>
        this.executor.perform(step, make),
      );
      if (await this.yieldAfter(step, isDone, hasTurned))
        return this.arrange(wanted.layout.active === revealed ? revealed : undefined);
    }
    if (steps.some(({ type }) => type === 'arrangeColumn')) this.unfinished.clear();
    if (!revealed && steps.some(({ type }) => type === 'split')) other?.show(true);
    if (steps.length > 0) await this.executor.finish();
    if (movedTabs(this.seen, this.shown).length > 0) this.takeChanges();
    this.settle(steps.length > 0);
  }

  private beginColumn(number: number, planned: Layout): void {
    const { wanted, unfinished, executor } = this;
    if (unfinished.has(number)) return;
    wanted.layout = withSlotsOf(wanted.layout, planned);
    unfinished.set(number, executor.readColumns().find((one) => one.column === number)?.front);
  }

  /** The wanted layout, without the tabs that are not Everpane's to open or keep just now. */
  private layoutToShow(reveal: boolean): Layout {
    const { wanted, tracker } = this;
    const { tabs } = this.services;
    const panes = wanted.panes();
    const isKept = (key: string): boolean => {
      const [pane, tab] = [panes.get(key), tabs.forKey(key)];
      if (tab) return tab.terminal !== undefined && (pane !== undefined || !tab.pane);
      return pane !== undefined && (!taskKeyOf(pane) || wanted.requested.has(pane.id));
    };
    const layout = withRoomForMissing(filterLayout(wanted.layout, isKept), this.shownSlots);
    // The focus may have left a terminal a moment ago, and must not be brought back.
    if (!reveal && tracker.layout.focused && vscode.window.state.focused)
      layout.focused &&= [...tabs].some((tab) => tab.hasFocus);
    // The tab that the person has turned to outranks what an unfinished column was to show.
    const { active, focused } = layout;
    return active && (reveal || focused) ? withActive(layout, active, focused) : layout;
  }

  private editorState(reveal: boolean): EditorState {
    const { wanted, executor, tracker, files, unfinished } = this;
    const keysOf = (test: (tab: Tab) => boolean): string[] =>
      [...this.services.tabs].filter(test).map(({ key }) => key);
    return {
      layout: this.shown,
      columns: executor
        .readColumns()
        .map((one) => ({ ...one, front: one.front ?? unfinished.get(one.column) })),
      unfinishedColumns: [...unfinished.keys()],
      outdated: keysOf(hasOldLook),
      fixed: keysOf(({ kind, pane }) => kind === 'task' || !pane),
      hasDeadTerminals: wanted.isRestored && executor.deadTerminals.hasSuspects,
      maySplit:
        !files.isEditing &&
        // Only the focus takes the active terminal out of the editor area, and a window in the background has none.
        (vscode.window.state.focused || !tracker.isInEditorArea(vscode.window.activeTerminal)) &&
        (reveal || tracker.layout.panel.flat().some((tab) => tab.isDrawn)),
      isEditing: files.isEditing,
    };
  }

  /** Accounts for what changed during a step. Gives true if the rest of the plan no longer holds. */
  private async yieldAfter(
    step: Step,
    isDone: boolean,
    hasTurnedToFile: boolean,
  ): Promise<boolean> {
    const { wanted, seen, shown } = this;
    const isOthers = (key: string): boolean => !tabsChangedBy(step).includes(key);
    const [before, after] = [filterLayout(seen, isOthers), filterLayout(shown, isOthers)];
    const moved = movedTabs(before, after);
    this.seen = shown;
    // Steps that close or open terminals in the panel pass the focus on there by themselves.
    const isClicked =
      (step.type === 'activate' ? step.tab !== shown.active : 'column' in step) &&
      shown.focused &&
      shown.active !== seen.active &&
      shown.active === shown.front;
    if (isDone && moved.length === 0 && !hasTurnedToFile && !isClicked) return false;

    log.info(
      `Stopped after ${step.type}: ${JSON.stringify({ isDone, moved, hasTurnedToFile, isClicked })}`,
    );
    const { front, active, focused } = wanted.layout;
    if (isDone) {
      wanted.layout = withChanges(wanted.layout, before, after);
    } else {
      // What a step has failed to do is not tried for ever: the tabs stay where they are.
      wanted.accept(shown);
      this.unfinished.clear();
    }
    const isChosen = isDone ? moved.includes(after.active ?? '') : step.type === 'showInPanel';
    if (!(isChosen || isClicked) || this.isAwaitedTaskActive())
      wanted.layout = { ...wanted.layout, front, active, focused };
    wanted.isChanged ||= isDone;
    if (hasTurnedToFile) {
      await this.files.showLast().catch(logError);
      this.leaveFileInFront();
    }
    return true;
  }

  private leaveFileInFront(): void {
    const { wanted } = this;
    const uncover = (slot: EditorSlot): EditorSlot =>
      slot.column === this.files.last?.viewColumn ? { ...slot, front: false } : slot;
    const editors = wanted.layout.editors.map(uncover);
    wanted.layout = { ...wanted.layout, editors, active: wanted.layout.front, focused: false };
    wanted.isChanged = true;
  }

  /** What is in front is now as near to what was wanted as the editor allows, and is left so. */
  private settle(hasMoved: boolean): void {
    const { wanted, shown, tracker } = this;
    const isPending = this.awaited.has(wanted.layout.front ?? '') || this.isAwaitedTaskActive();
    const { front, active, focused } = isPending ? wanted.layout : shown;
    wanted.layout = { ...withSlotsOf(wanted.layout, this.shownSlots), front, active, focused };
    this.seen = shown;
    for (const id of wanted.requested)
      if (this.services.tabs.forPane(id) || !this.services.backend.panes.has(id))
        wanted.requested.delete(id);
    if (!hasMoved) return;
    for (const { link } of groupOf(tracker.layout, tracker.layout.front))
      if (link.standby && !link.standby.keysTo) link.claim();
  }

  private paneChanged(event: BackendEvent): void {
    const { tabs } = this.services;
    this.due.schedule();
    if (!('pane' in event)) return;
    const tab = tabs.forPane(event.pane.id);
    const isClosed = event.type === 'closed';
    if (tab?.kind === 'task' && tab.link.state.kind === 'closed') {
      // A finished task's terminal cannot show the shell that its pane has been revived with.
      if (isClosed || !taskKeyOf(event.pane)) tabs.delete(tab);
    } else if (tab?.kind === 'shell' && isClosed) {
      // A tab that is showing its pane closes by itself, with the exit status if there is one.
      if (!['live', 'ending'].includes(tab.link.state.kind)) tabs.close(tab);
    }
  }

  /** Gives the panes that the person has turned to this window's size, and clears the attention mark. */
  private turnToActive(): void {
    const { active } = this.services.tabs;
    if (!active || this.awaited.has(active.key)) return;
    for (const { link } of new Set([active, ...groupOf(this.tracker.layout, active)])) link.claim();
    this.clearMark(active);
  }

  private clearMark({ pane }: Tab): void {
    if (pane?.attention && vscode.window.state.focused)
      this.services.backend.current?.pane(pane.id).dismissAttention().catch(logError);
  }
}

function hasOldLook({ kind, pane, meta }: Tab): boolean {
  if (kind !== 'shell' || !pane) return false;
  const { icon, color } = tabMetaOf(pane);
  return icon !== meta.icon || color !== meta.color;
}
