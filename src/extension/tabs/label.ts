import type { PaneInfo } from '../../client';
import { printable } from '../../protocol/text';
import { shellName } from '../shell/profile';

/** What prompts set: `user@host: dir`, or a path. The editor shows the directory by itself. */
const PROMPT_TITLE = /^(\S+@\S+:|[~/]|(Administrator: +)?[a-z]:\\|MINGW\d+:)/i;

/** The user's name for a pane, or else what its foreground program calls itself. */
export function labelOf(pane: PaneInfo, title = pane.title): string {
  const program = pane.foreground ?? shellName(pane.program);
  return printable(pane.name ?? (title.trim() && !PROMPT_TITLE.test(title) ? title : program));
}

/** Follows a pane's label, and drops a job's title once that job has left the foreground. */
export class Label {
  private title = '';
  private setBy: string | null = null;

  next(pane: PaneInfo): string {
    if (pane.title !== this.title) {
      this.title = pane.title;
      this.setBy = pane.busy ? pane.foreground : null;
    }
    return labelOf(pane, this.setBy === null || this.setBy === pane.foreground ? this.title : '');
  }
}
