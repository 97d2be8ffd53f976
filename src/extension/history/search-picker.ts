import * as vscode from 'vscode';
import type { SearchHit } from '../../client';
import { Debounce } from '../../common/debounce';
import { messageOf } from '../../protocol/errors';
import { DisposableStore } from '../disposables';
import { plain } from '../notices';
import type { Services } from '../services';

/** A pause in typing this long starts a search. */
const TYPING_MS = 200;

/** More than anyone scrolls through, and few enough for the list to stay quick. */
const MOST_HITS = 1000;

/** How much of a long line is shown before its match, and in all. */
const EXCERPT = { before: 30, length: 200 };

const TITLE = 'Search All Panes';

interface HitItem extends vscode.QuickPickItem {
  hit: SearchHit;
}

/** Searches every pane as the user types. A new text or closing the picker cancels the search. */
export class SearchPicker extends DisposableStore {
  private readonly picker = this.own(vscode.window.createQuickPick<HitItem>());
  private readonly pendingSearch = this.own(new Debounce(TYPING_MS, () => void this.search()));
  private running = new AbortController();
  private regex = false;

  constructor(private readonly services: Services) {
    super();
  }

  /** Gives the hit that the user chose, if any. */
  choose(text: string): Promise<SearchHit | undefined> {
    const { picker } = this;
    picker.placeholder = 'Text to find. Case matters only if it has a capital letter.';
    picker.value = text;
    picker.keepScrollPosition = true;
    picker.onDidChangeValue(() => this.restart());
    picker.onDidTriggerButton(() => {
      this.regex = !this.regex;
      this.restart();
    });
    this.restart();
    picker.show();
    return new Promise<SearchHit | undefined>((resolve) => {
      picker.onDidAccept(() => picker.activeItems[0] && resolve(picker.activeItems[0].hit));
      picker.onDidHide(() => resolve(undefined));
    }).finally(() => this.dispose());
  }

  override dispose(): void {
    this.running.abort();
    super.dispose();
  }

  private restart(): void {
    this.running.abort();
    this.running = new AbortController();
    const [icon, tooltip] = this.regex
      ? ['symbol-text', 'Use Plain Text']
      : ['regex', 'Use Regular Expression'];
    this.picker.buttons = [{ iconPath: new vscode.ThemeIcon(icon), tooltip }];
    this.show([], undefined, false);
    this.pendingSearch.restart();
  }

  private async search(): Promise<void> {
    const { signal } = this.running;
    const text = this.picker.value;
    if (text === '') return;
    const items: HitItem[] = [];
    const show = (status: string, busy: boolean): void =>
      void (signal.aborted || this.show(items, status, busy));
    const onProgress = (done: number): void => show(`${Math.floor(done * 100)}% searched`, true);
    try {
      onProgress(0);
      const client = await this.services.backend.client();
      for await (const hit of client.search(text, {
        all: true,
        regex: this.regex,
        signal,
        onProgress,
      })) {
        if (items.length === MOST_HITS) return show(`the first ${MOST_HITS} lines`, false);
        items.push(itemFor(hit, this.services.tabs.labelOf(hit.pane)));
      }
      show(items.length === 1 ? '1 line' : `${items.length} lines`, false);
    } catch (error) {
      show(messageOf(error), false);
    }
  }

  private show(items: HitItem[], status: string | undefined, busy: boolean): void {
    const { picker } = this;
    picker.title = plain(
      `${TITLE}${this.regex ? ' by Regular Expression' : ''}${status ? `: ${status}` : ''}`,
    );
    picker.busy = busy;
    if (items.length !== picker.items.length) picker.items = [...items];
  }
}

function itemFor(hit: SearchHit, paneLabel: string): HitItem {
  const start = Math.max(0, hit.index - EXCERPT.before);
  return {
    hit,
    label: plain(`${start > 0 ? '…' : ''}${hit.text.slice(start, start + EXCERPT.length).trim()}`),
    description: plain(`${paneLabel}, line ${hit.line}`),
    alwaysShow: true,
  };
}
