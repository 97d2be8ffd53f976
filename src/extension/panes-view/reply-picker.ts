import * as vscode from 'vscode';
import type { Pane } from '../../client';
import { codeOf } from '../../protocol/errors';
import { DisposableStore } from '../disposables';
import { plain } from '../notices';
import { lastLines } from './last-lines';

const WITHOUT_ENTER: vscode.QuickInputButton = {
  iconPath: new vscode.ThemeIcon('record-keys'),
  tooltip: 'Type Without Enter',
};

/** Shows the end of a pane's screen, and types the user's answer only while the screen is still that. */
export class ReplyPicker extends DisposableStore {
  private readonly picker = this.own(vscode.window.createQuickPick());
  private screen = '';

  constructor(
    private readonly pane: Pane,
    private readonly label: string,
  ) {
    super();
  }

  /** Returns once an answer has been typed, or the user has given up. */
  async run(): Promise<void> {
    const { picker } = this;
    try {
      picker.placeholder = 'Your answer, which is typed into the pane and followed by Enter';
      picker.buttons = [WITHOUT_ENTER];
      await this.showScreen(`Reply to ${this.label}`);
      await new Promise<void>((resolve, reject) => {
        const send = (enter: boolean): void =>
          void this.send(enter).then((typed) => typed && resolve(), reject);
        this.own(picker.onDidAccept(() => send(true)));
        this.own(picker.onDidTriggerButton(() => send(false)));
        this.own(picker.onDidHide(resolve));
        picker.show();
      });
    } finally {
      this.dispose();
    }
  }

  private async showScreen(title: string): Promise<void> {
    this.screen = await this.pane.screen();
    this.picker.title = plain(title);
    // The editor would sort labels by how well they match the answer. It leaves descriptions alone.
    this.picker.items = lastLines(this.screen).map((line) => ({
      label: '',
      description: plain(line),
      alwaysShow: true,
    }));
  }

  /** Says whether the answer was typed. */
  private async send(enter: boolean): Promise<boolean> {
    const { picker, pane } = this;
    if (picker.busy) return false;
    picker.busy = true;
    try {
      const text = picker.value;
      // One character is a key, such as a menu's number. A program may ignore it in a paste.
      const paste = enter && [...text].length > 1;
      await pane.send({ text, paste, keys: enter ? ['Enter'] : [], ifScreen: this.screen });
      await pane.dismissAttention();
      return true;
    } catch (error) {
      if (codeOf(error) !== 'ScreenMismatch') throw error;
      await this.showScreen(`Nothing was typed, because ${this.label} now shows this`);
      return false;
    } finally {
      picker.busy = false;
    }
  }
}
