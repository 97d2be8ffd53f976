import type * as vscode from 'vscode';
import * as library from '../client';
import { setInstaller } from '../host/runtime/install';
import { BackendMirror } from './backend-mirror';
import { registerCommands } from './commands/register';
import { optional, registerFeatures } from './features';
import { installInBackground, refreshCommandInBackground } from './installer';
import { Warnings, log, logError } from './notices';
import { WindowEnvironment } from './shell/environment';
import { Launcher } from './shell/launcher';
import { PythonActivation } from './shell/python';
import { Tabs } from './tabs/tabs';
import { returnsAsTask } from './tasks/resume';
import { Tasks } from './tasks/tasks';

/** Waits for nothing, since the editor's first terminal waits for this. Gives the client library. */
export function activate(context: vscode.ExtensionContext): typeof library {
  setInstaller(installInBackground);
  const warnings = new Warnings(context.globalState);
  const backend = new BackendMirror(warnings);
  const environment = new WindowEnvironment(warnings);
  const python = new PythonActivation(context.workspaceState);
  const launcher = new Launcher(environment, python, warnings);
  const tabs = new Tabs({ backend, launcher, state: context.workspaceState, returnsAsTask });
  const tasks = optional(warnings, 'its tasks', () => new Tasks(tabs, warnings));

  context.subscriptions.push(
    registerFeatures({ context, backend, tabs, launcher, warnings }),
    registerCommands({ reopenClosed: () => tabs.reopenClosed() }),
    tasks,
    tabs,
    python,
    environment,
    backend,
    log,
  );

  tabs.restored.then(refreshCommandInBackground).catch(logError);
  return library;
}
