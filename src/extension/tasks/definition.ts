import * as v from 'valibot';
import * as vscode from 'vscode';
import type { EnvironmentOverlay } from '../../client';
import { resolvePath } from '../../host/state-directory';
import { validate } from '../../protocol/validate';
import { commandFlags } from '../../shells/starting';
import { activeFolder, pathIn } from '../shell/directory';
import { resolveProfile } from '../shell/profile';
import { currentWorkspace } from '../workspace-id';

export const TASK_TYPE = 'everpane';

/** People write a port as a number. */
const wordSchema = v.pipe(v.union([v.string(), v.number()]), v.transform(String));

const optionsSchema = v.object({
  cwd: v.optional(v.string()),
  env: v.optional(v.record(v.string(), v.nullable(wordSchema))),
});

const definitionSchema = v.object({
  command: v.pipe(v.string(), v.nonEmpty('An Everpane task needs a "command"')),
  args: v.optional(v.array(wordSchema), []),
  ...optionsSchema.entries,
  /** Where the editor's own tasks have them, and so one whose type has just been changed. */
  options: v.optional(optionsSchema, {}),
});

export interface TaskProgram {
  program: string;
  args: string[];
  cwd: string;
  env: EnvironmentOverlay;
}

function folderOfTask({ scope }: vscode.Task): vscode.WorkspaceFolder | undefined {
  return typeof scope === 'object' ? scope : undefined;
}

/** What a task's pane is known by, in any window on its folder. Editing the command does not make it another. */
export function keyOf(task: vscode.Task): string {
  return keyIn(folderOfTask(task), task.name);
}

/** What `tasks.json` says about a task, beyond what the API passes on. */
export interface Declaration {
  label: string;
  dependsOn?: unknown;
  presentation?: { reveal?: unknown; focus?: unknown };
  runOptions?: { runOn?: unknown };
}

/** The declaration of the task with this key, from its folder, the workspace or the user's tasks. */
export function declarationOf(key: string): Declaration | undefined {
  const { workspaceFolders = [], getConfiguration } = vscode.workspace;
  for (const folder of [...workspaceFolders, undefined]) {
    const scopes = getConfiguration('tasks', folder).inspect<unknown>('tasks');
    const found = [scopes?.workspaceFolderValue, scopes?.workspaceValue, scopes?.globalValue]
      .flat()
      .map((entry) => entry as (Declaration & { type?: unknown }) | null | undefined)
      .find((entry) => entry?.type === TASK_TYPE && keyIn(folder, entry.label) === key);
    if (found) return found;
  }
  return undefined;
}

function keyIn(folder: vscode.WorkspaceFolder | undefined, label: string): string {
  return JSON.stringify([folder?.uri.toString() ?? currentWorkspace(), label]);
}

/** With `args`, the command is a program and no shell reads either. Alone, it is a command line. */
export function programOf(task: vscode.Task, definition: vscode.TaskDefinition): TaskProgram {
  const { command, args, options, ...own } = validate(definitionSchema, definition);
  const folder = folderOfTask(task);
  const cwd = pathIn(folder ?? activeFolder(), own.cwd ?? options.cwd ?? '.');
  const env = { ...options.env, ...own.env };
  if (args.length > 0) {
    return { program: command.startsWith('~') ? resolvePath(command) : command, args, cwd, env };
  }
  const shell = resolveProfile(folder);
  return {
    program: shell.program,
    args: [...shell.args, ...commandFlags(shell.program), command],
    cwd,
    env: { ...shell.env, ...env },
  };
}
