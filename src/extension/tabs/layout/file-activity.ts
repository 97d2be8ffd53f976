import * as vscode from 'vscode';
import { Debounce } from '../../../common/debounce';
import { DisposableStore, until } from '../../disposables';
import type { TabSet } from '../tab';
import { editorCaughtUp } from '../wait';

/** Someone who has not typed or clicked for this long is unlikely to within the next moment. */
const PAUSE_MS = 1500;

/**
 * Notices the person at work in a file. The editor can only open a terminal's tab in front of the
 * others (terminalEditorService.ts, `openEditor`), where it would swallow their keys.
 */
export class FileActivity extends DisposableStore {
  private readonly paused = this.own(new vscode.EventEmitter<void>());
  private readonly pause: Debounce = this.own(new Debounce(PAUSE_MS, () => void this.checkPause()));

  readonly onDidPause = this.paused.event;
  /** The file that the person last turned to. */
  last: { uri: vscode.Uri; viewColumn: number } | undefined;
  isEditing = false;
  private step: { hasTurned: boolean } | undefined;

  /** Opening a file counts only while `isArranging`: keys may follow before tabs have stopped moving. */
  constructor(
    private readonly tabs: TabSet,
    isArranging: () => boolean,
  ) {
    super();
    const { window, TextEditorSelectionChangeKind: Kind } = vscode;
    this.own(
      window.onDidChangeTextEditorSelection(({ kind, textEditor: { document, viewColumn } }) => {
        if (viewColumn && (kind === Kind.Keyboard || kind === Kind.Mouse))
          this.notice(document.uri, viewColumn);
      }),
    );
    this.own(
      window.tabGroups.onDidChangeTabs(({ opened }) => {
        for (const { input, group } of opened)
          if (input instanceof vscode.TabInputText && isArranging())
            this.notice(input.uri, group.viewColumn);
      }),
    );
  }

  /**
   * Keys that were typed before this extension host started have left no event, only an unsaved file.
   * If there is one, this waits for the next key, or for a pause.
   */
  async untilKnown(): Promise<void> {
    const { activeTextEditor, onDidChangeTextEditorSelection } = vscode.window;
    if (!activeTextEditor?.document.isDirty) return;
    const pause = AbortSignal.timeout(PAUSE_MS);
    await until(() => this.last, [onDidChangeTextEditorSelection], pause).catch(editorCaughtUp);
  }

  /** Runs a step of a plan, and says whether the person turned to a file meanwhile. */
  async during(perform: () => Promise<boolean>): Promise<{ isDone: boolean; hasTurned: boolean }> {
    const step = (this.step = { hasTurned: false });
    const isDone = await perform().finally(() => (this.step = undefined));
    return { isDone, ...step };
  }

  /** The person has asked for a terminal. */
  end(): void {
    this.isEditing = false;
    this.pause.cancel();
  }

  /** Gives the file back its place in front, and the focus. */
  async showLast(): Promise<void> {
    const { uri, viewColumn } = this.last!;
    await vscode.window.showTextDocument(uri, { viewColumn });
  }

  /**
   * An editor that is busy holds keys back, which is no pause. Someone who has gone on from the file
   * to a terminal would lose keys to the moving tabs too.
   */
  private async checkPause(): Promise<void> {
    const since = performance.now() - PAUSE_MS;
    await editorCaughtUp();
    if ([...this.tabs].some(({ link }) => link.typedAt > since)) this.pause.restart();
    if (this.pause.pending) return;
    this.isEditing = false;
    this.paused.fire();
  }

  private notice(uri: vscode.Uri, viewColumn: vscode.ViewColumn): void {
    // The step may yet bring another file forward, which then gets keys that were not meant for it.
    if (!this.step?.hasTurned) this.last = { uri, viewColumn };
    if (this.step) this.step.hasTurned = true;
    this.isEditing = true;
    this.pause.restart();
  }
}
