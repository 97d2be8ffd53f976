import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { BackendEvent, PaneInfo } from '../../client';
import { progressText } from '../../common/format';
import { printable } from '../../common/text';
import { shellName } from '../../shells/table';
import { terminalSettings } from '../settings';
import { folderOf } from '../shell/directory';

/** What prompts set: `user@host: dir`, or a path. The editor shows the directory by itself. */
const PROMPT_TITLE = /^(\S+@\S+:|[~/]|(Administrator: +)?[a-z]:\\|MINGW\d+:)/i;

const DEFAULT_TEMPLATE = '${process}';

/** Names panes for tabs and lists. A job's title is dropped once that job has left the foreground. */
export class PaneLabels {
  /** Each pane's title and the job that set it, which is undefined until that is seen in the foreground. */
  private readonly titles = new Map<string, { title: string; job: string | null | undefined }>();

  /** Give it each of the backend's events. */
  observe(event: BackendEvent): void {
    if (event.type === 'sync') for (const pane of event.panes) this.noteTitle(pane);
    else if (event.type === 'closed') this.titles.delete(event.pane.id);
    else if ('pane' in event) this.noteTitle(event.pane);
  }

  /** The user's name for a pane, or else what their template gives, its title, or its foreground program's name. */
  labelOf(pane: PaneInfo): string {
    const { id, name, title, foreground, program } = pane;
    const running = foreground ?? shellName(program);
    const template = terminalSettings().get('tabs.title', DEFAULT_TEMPLATE);
    if (template !== DEFAULT_TEMPLATE)
      return printable(name ?? (fill(template, pane, running) || running));
    const known = this.titles.get(id);
    const isStale = known?.title === title && !!known.job && known.job !== foreground;
    const isUseful = title.trim() !== '' && !isStale && !PROMPT_TITLE.test(title);
    return printable(name ?? (isUseful ? title : running));
  }

  private noteTitle({ id, title, busy, phase, foreground, program }: PaneInfo): void {
    const known = this.titles.get(id);
    if (known?.title === title && known.job !== undefined) return;
    const isUnseen = phase === 'command' && foreground === shellName(program);
    this.titles.set(id, { title, job: !busy ? null : isUnseen ? undefined : foreground });
  }
}

/** Fills in `terminal.integrated.tabs.title`, which the editor ignores for a terminal that an extension names. */
function fill(template: string, pane: PaneInfo, running: string): string {
  const { cwd, title, program, busy, commandLine, progress } = pane;
  const folder = folderOf(cwd);
  const values = new Map(
    Object.entries({
      process: running,
      sequence: title,
      cwd,
      cwdFolder:
        cwd === folder?.uri.fsPath && vscode.workspace.workspaceFolders?.length === 1
          ? ''
          : basename(cwd),
      workspaceFolder: folder && basename(folder.uri.fsPath),
      workspaceFolderName: folder?.name,
      shellType: shellName(program),
      shellCommand: busy ? commandLine : '',
      progress: progress && progressText(progress),
    }),
  );
  return template
    .split('${separator}')
    .map((part) => part.replace(/\$\{(\w+)\}/g, (_, name: string) => values.get(name) ?? ''))
    .filter(Boolean)
    .join(terminalSettings().get('tabs.separator'))
    .trim();
}
