import * as vscode from 'vscode';
import type { PaneInfo } from '../../client';
import { taskKeyOf } from '../tabs/pane-meta';
import { type Declaration, declarationOf } from './definition';

/** Variables that the editor takes from the active file, and fails on if there is none. */
const ACTIVE_FILE_VARIABLE = /\$\{(file|relativeFile|lineNumber|columnNumber|selectedText)\w*\}/;

const ASKING_VARIABLE = /\$\{(input|command):/;

/** Whether the editor runs this task by itself whenever a window opens. */
export function runsOnOpen({ runOptions }: Declaration): boolean {
  const isAllowed = vscode.workspace.getConfiguration('task').get('allowAutomaticTasks') === 'on';
  return isAllowed && runOptions?.runOn === 'folderOpen';
}

/**
 * The only way to give a running pane back to its task is to have the editor run the task, which then
 * attaches. This says what else the editor would do for a run that nobody asked for, if anything.
 */
export function obstacleToResuming(key: string): string | undefined {
  const { workspace, window } = vscode;
  const declaration = declarationOf(key);
  if (!declaration) return 'tasks.json has no Everpane task with that label';
  if (runsOnOpen(declaration)) return undefined;
  const text = JSON.stringify(declaration);
  const saves = workspace.getConfiguration('task').get('saveBeforeRun') !== 'never';
  if (declaration.dependsOn) return 'the editor would run the tasks that it depends on again';
  if (ASKING_VARIABLE.test(text)) return 'the editor would ask for its inputs again';
  if (ACTIVE_FILE_VARIABLE.test(text)) return 'its variables depend on the file that was open';
  if (saves && window.tabGroups.all.some(({ tabs }) => tabs.some((tab) => tab.isDirty)))
    return 'the editor would save your unsaved files';
  return undefined;
}

/** Whether the pane comes back in a task's terminal, as against a plain tab. */
export function returnsAsTask(pane: PaneInfo): boolean {
  const key = taskKeyOf(pane);
  return key !== undefined && obstacleToResuming(key) === undefined;
}

/** The editor names a task's terminal by its label, to which it adds the folder if there are several. */
export function terminalsOf(label: string): vscode.Terminal[] {
  return vscode.window.terminals.filter(
    ({ name, creationOptions }) =>
      !('pty' in creationOptions) && (name === label || name.startsWith(`${label} (`)),
  );
}
