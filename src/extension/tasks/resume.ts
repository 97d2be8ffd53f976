import * as vscode from 'vscode';
import type { PaneInfo } from '../../client';
import { closeIfDead } from '../tabs/remains';
import { TASK_TYPE, folderOfTask, keyOf, keyOfPane } from './definition';

/** The editor names a task's terminal by its label, to which it adds the folder if there are several. */
export function terminalsOf(label: string): vscode.Terminal[] {
  return vscode.window.terminals.filter(
    ({ name, creationOptions }) =>
      !('pty' in creationOptions) && (name === label || name.startsWith(`${label} (`)),
  );
}

/**
 * Has the editor run the task of a pane that is still running, which only attaches to it. Says
 * whether it did: it does not if the editor would do more than that for a run that nobody asked for.
 */
export async function resumeTask(pane: PaneInfo): Promise<boolean> {
  const tasks = await vscode.tasks.fetchTasks({ type: TASK_TYPE });
  const task = tasks.find((candidate) => keyOf(candidate) === keyOfPane(pane));
  if (!task) return false;
  // After an extension host has ended, its dead terminal makes the editor think that the task is active.
  for (const terminal of terminalsOf(task.name)) await closeIfDead(terminal);
  if (hasSideEffects(task)) return false;
  await vscode.tasks.executeTask(task);
  return true;
}

/** Running a task also runs those that it depends on, asks for its inputs, and saves every file. */
function hasSideEffects(task: vscode.Task): boolean {
  const { workspace, window } = vscode;
  const scopes = workspace
    .getConfiguration('tasks', folderOfTask(task))
    .inspect<unknown[]>('tasks');
  const declared = [scopes?.workspaceFolderValue, scopes?.workspaceValue, scopes?.globalValue]
    .flat()
    .filter((entry) => (entry as { label?: unknown } | undefined)?.label === task.name);
  const saves = workspace.getConfiguration('task').get('saveBeforeRun') !== 'never';
  return (
    /"dependsOn":|\$\{(input|command):/.test(JSON.stringify(declared)) ||
    (saves && window.tabGroups.all.some(({ tabs }) => tabs.some((tab) => tab.isDirty)))
  );
}
