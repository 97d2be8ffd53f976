import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import type { Pane } from '../../client';
import { Debounce } from '../../common/debounce';
import { codeOf, messageOf } from '../../protocol/errors';
import { DisposableStore } from '../disposables';
import { plain } from '../notices';
import { type Answer, Question, type Sight, takesAnswers } from './question';

/** Output causes no event, so the screen is read this often. */
const LOOK_MS = 250;

/** A small window's picker has ten rows, and the question's end and its choices must be in sight. */
const LINES_ABOVE_MENU = 6;
const LINES_ALONE = 9;

const KEY_BUTTONS = Object.entries({
  Up: 'arrow-up',
  Down: 'arrow-down',
  Left: 'arrow-left',
  Right: 'arrow-right',
  Escape: 'circle-slash',
  Enter: 'newline',
}).map(([key, icon]) => ({ key, iconPath: new vscode.ThemeIcon(icon), tooltip: `Press ${key}` }));

/** A row with no answer is a line of the question. */
interface Row extends vscode.QuickPickItem {
  answer?: Answer;
}

/** Shows a pane's question as it is now, and answers it with a choice, a key or a line. */
export class ReplyPicker extends DisposableStore {
  private readonly picker = this.own(vscode.window.createQuickPick<Row>());
  private readonly nextLook = this.own(new Debounce(LOOK_MS, () => this.attempt(this.look())));
  private readonly question: Question;
  private sight: Sight | undefined;
  private rows: Row[] = [];
  private isClosed = false;
  private attempt: (work: Promise<unknown>) => void = () => {};

  constructor(
    private readonly pane: Pane,
    private readonly label: string,
  ) {
    super();
    this.question = new Question(pane);
  }

  /** Returns once the question has been answered, or the user has given up. */
  async run(): Promise<void> {
    const { picker } = this;
    try {
      if (!takesAnswers((await this.look()).pane))
        throw new Error(`No program is running in ${this.label}, so there is nothing to answer.`);
      picker.title = plain(`Reply to ${this.label}`);
      picker.placeholder = 'Pick a choice, type an answer, or press a key with the buttons above';
      picker.buttons = KEY_BUTTONS;
      picker.keepScrollPosition = true;
      // The editor would sort the rows by how well they match what is typed.
      Object.assign(picker, { sortByLabel: false });
      await new Promise<void>((resolve, reject) => {
        this.attempt = (work) => void work.catch(reject);
        const answer = (given: Answer | undefined): void => this.attempt(this.answer(given));
        this.own(picker.onDidAccept(() => answer(picker.selectedItems[0]?.answer)));
        this.own(picker.onDidTriggerButton((button) => answer(button as (typeof KEY_BUTTONS)[0])));
        this.own(picker.onDidChangeValue(() => this.draw({ typed: true })));
        this.own(picker.onDidHide(resolve));
        picker.show();
      });
    } finally {
      this.isClosed = true;
      this.dispose();
    }
  }

  private async look(): Promise<Sight> {
    this.sight = await this.question.look();
    this.draw({ typed: false });
    // The picker may have closed during this look.
    if (!this.isClosed) this.nextLook.schedule();
    return this.sight;
  }

  private draw({ typed }: { typed: boolean }): void {
    const { picker, sight } = this;
    if (!sight) return;
    const rows = rowsFor(sight, picker.value);
    if (isDeepStrictEqual(rows, this.rows)) return;
    // A choice is never active unasked, so that a stray Enter approves nothing.
    const before = typed ? undefined : picker.activeItems[0];
    const kept = before?.answer && rows.find(({ label }) => label === before.label);
    picker.items = this.rows = rows;
    picker.activeItems = [kept ?? rows[0]!];
  }

  private async answer(answer: Answer | undefined): Promise<void> {
    const { picker } = this;
    if (!answer || picker.busy) return;
    picker.busy = true;
    try {
      await this.question.answer(answer);
      if (!('key' in answer)) return picker.hide();
      await this.pane.waitForIdle(LOOK_MS, { signal: AbortSignal.timeout(2 * LOOK_MS) });
    } catch (error) {
      const code = codeOf(error);
      if (code === 'ScreenMismatch' || code === 'TextIgnored')
        picker.title = plain(messageOf(error));
      else if (code !== 'Cancelled') throw error;
    } finally {
      picker.busy = false;
    }
    const wasWaiting = this.sight?.pane.activity === 'waiting';
    const { pane } = await this.look();
    if ('key' in answer && wasWaiting && pane.activity !== 'waiting') picker.hide();
  }
}

function rowsFor({ lines, menu }: Sight, typed: string): Row[] {
  const row = (label: string, answer?: Answer, description?: string): Row => ({
    label,
    description,
    answer,
    alwaysShow: true,
  });
  const isKey = [...typed].length === 1;
  return [
    ...(typed ? [row(`$(edit) ${plain(typed)}`, { line: typed }, 'Answer with this')] : []),
    ...(isKey
      ? [row(`$(record-keys) ${plain(typed)}`, { key: typed }, 'Press only this key')]
      : []),
    row('', undefined, lines.length > 0 ? undefined : 'The screen is empty.'),
    ...lines
      .slice(0, menu?.start)
      .slice(menu ? -LINES_ABOVE_MENU : -LINES_ALONE)
      .map((line) => row('', undefined, plain(line))),
    ...(menu?.choices ?? []).map((choice) =>
      row(plain(choice.digit ? `${choice.digit}. ${choice.label}` : choice.label), { choice }),
    ),
  ];
}
