import * as v from 'valibot';
import * as vscode from 'vscode';
import type { EnvironmentOverlay, PaneInfo } from '../../client';
import { resolvePath } from '../../protocol/home';
import { validate } from '../../protocol/validate';
import { activeFolder, pathIn } from '../shell/directory';
import { resolveProfile, shellName } from '../shell/profile';
import { currentWorkspace } from '../tabs/notes';

export const TASK_TYPE = 'everpane';

/** People write a port as a number. */
const wordSchema = v.pipe(v.union([v.string(), v.number()]), v.transform(String));

const placeSchema = v.object({
  cwd: v.optional(v.string()),
  env: v.optional(v.record(v.string(), v.nullable(wordSchema))),
});

const definitionSchema = v.object({
  command: v.pipe(v.string(), v.nonEmpty('An Everpane task needs a "command"')),
  args: v.optional(v.array(wordSchema), []),
  ...placeSchema.entries,
  /** Where the editor's own tasks have them, and so one whose type has just been changed. */
  options: v.optional(placeSchema, {}),
});

/** How a shell is told to run one command line. Every other takes `-c`. */
const COMMAND_FLAGS: Record<string, string[] | undefined> = {
  cmd: ['/d', '/c'],
  powershell: ['-Command'],
  pwsh: ['-Command'],
  wsl: ['-e', 'sh', '-c'],
};

export interface TaskProgram {
  program: string;
  args: string[];
  cwd: string;
  env: EnvironmentOverlay;
}

export function folderOfTask({ scope }: vscode.Task): vscode.WorkspaceFolder | undefined {
  return typeof scope === 'object' ? scope : undefined;
}

/** What a task's pane is known by, in any window on its folder. Editing the command does not make it another. */
export function keyOf(task: vscode.Task): string {
  return JSON.stringify([folderOfTask(task)?.uri.toString() ?? currentWorkspace(), task.name]);
}

/** The key of the task that this pane runs, if any. */
export function keyOfPane({ origin, meta }: PaneInfo): string | undefined {
  return origin === 'task' && typeof meta.task === 'string' ? meta.task : undefined;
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
  const flags = COMMAND_FLAGS[shellName(shell.program).toLowerCase()] ?? ['-c'];
  return {
    program: shell.program,
    args: [...shell.args, ...flags, command],
    cwd,
    env: { ...shell.env, ...env },
  };
}
