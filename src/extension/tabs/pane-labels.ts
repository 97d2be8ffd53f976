import type { PaneInfo } from '../../client';
import { printable } from '../../common/text';
import { shellName } from '../../shells/table';

/** What prompts set: `user@host: dir`, or a path. The editor shows the directory by itself. */
const PROMPT_TITLE = /^(\S+@\S+:|[~/]|(Administrator: +)?[a-z]:\\|MINGW\d+:)/i;

/** Names panes for tabs and lists. A job's title is dropped once that job has left the foreground. */
export class PaneLabels {
  /** Each pane's title, and the job that was in the foreground when it was set. */
  private readonly titles = new Map<string, { title: string; job: string | null }>();

  /** Give it each pane whenever it changes. */
  observe({ id, title, busy, foreground }: PaneInfo): void {
    if (this.titles.get(id)?.title !== title)
      this.titles.set(id, { title, job: busy ? foreground : null });
  }

  forget(paneId: string): void {
    this.titles.delete(paneId);
  }

  /** The user's name for a pane, or else its title, or else its foreground program's name. */
  labelOf({ id, name, title, foreground, program }: PaneInfo): string {
    const known = this.titles.get(id);
    const isStale = known?.title === title && known.job !== null && known.job !== foreground;
    const isUseful = title.trim() !== '' && !isStale && !PROMPT_TITLE.test(title);
    return printable(name ?? (isUseful ? title : (foreground ?? shellName(program))));
  }
}
