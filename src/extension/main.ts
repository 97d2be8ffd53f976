import type * as vscode from 'vscode';
import * as library from '../client';
import { Backend } from './backend-mirror';
import { paneCommands } from './commands/commands';
import { ContextKeys } from './commands/context-keys';
import { registerCommands } from './commands/register';
import { StandIns } from './commands/stand-ins';
import { registerUpkeep } from './commands/upkeep';
import { offerDefaultProfile } from './first-run';
import { registerHistory } from './history';
import { log } from './log';
import { Warnings, logError, showError } from './notices';
import { registerOverview } from './overview';
import { WindowEnvironment } from './shell/environment';
import { Launcher } from './shell/launcher';
import { registerProfile } from './tabs/profile-provider';
import { Restorer } from './tabs/restore';
import { Tabs } from './tabs/tabs';
import { Tasks } from './tasks/tasks';

/** Waits for nothing, since the editor's first terminal waits for this. Gives the client library. */
export function activate(context: vscode.ExtensionContext): typeof library {
  const warnings = new Warnings(context.globalState);
  const backend = new Backend(warnings);
  const environment = new WindowEnvironment(warnings);
  const launcher = new Launcher(environment, warnings, context.globalStorageUri);
  const tabs = new Tabs({ backend, launcher });
  const restorer = new Restorer(tabs, environment, context.workspaceState);
  const tasks = new Tasks(tabs, launcher);

  context.subscriptions.push(
    registerCommands(paneCommands(tabs)),
    registerUpkeep(backend),
    registerProfile(tabs, restorer),
    registerOverview(tabs, context.globalState),
    registerHistory(tabs),
    new StandIns(tabs),
    new ContextKeys(tabs),
    tasks,
    restorer,
    tabs,
    environment,
    backend,
    log,
  );

  restorer.restored.then(() => library.refreshCommand()).catch(logError);
  restorer.restored.then(() => tasks.restore()).catch(logError);
  offerDefaultProfile(context).catch(showError);
  return library;
}
