import * as vscode from 'vscode';
import * as library from '../client';
import { setInstaller } from '../host/runtime/install';
import { messageOf } from '../protocol/errors';
import { registerAttention } from './attention';
import { registerBackendCommands } from './backend-commands';
import { BackendMirror } from './backend-mirror';
import { BackendSettingsSender } from './backend-settings';
import { registerCommands } from './commands/register';
import { registerHistory } from './history';
import { installInBackground, refreshCommandInBackground } from './installer';
import { registerMcpServer } from './mcp';
import { Warnings, log, logError } from './notices';
import { registerPaneCommands } from './pane-commands';
import { registerPanesView } from './panes-view';
import { ResumeOffer } from './resume';
import { registerSetup } from './setup';
import { WindowEnvironment } from './shell/environment';
import { Launcher } from './shell/launcher';
import { PythonActivation } from './shell/python';
import { Tabs } from './tabs/tabs';
import { returnsAsTask } from './tasks/resume';
import { Tasks } from './tasks/tasks';

/** Waits for nothing, since the editor's first terminal waits for this. Gives the client library. */
export function activate(context: vscode.ExtensionContext): typeof library {
  const { globalState, workspaceState } = context;
  setInstaller(installInBackground);
  const warnings = new Warnings(globalState);
  const backend = new BackendMirror(warnings);
  const environment = new WindowEnvironment(warnings);
  const python = new PythonActivation(workspaceState);
  const launcher = new Launcher(environment, python, warnings);
  const tabs = new Tabs(backend, launcher, workspaceState, returnsAsTask);
  const services = { backend, tabs };

  /** Editors that are derived from VS Code may lack an API, and that must not cost anyone their terminals. */
  function optional(feature: string, register: () => vscode.Disposable): vscode.Disposable {
    try {
      return register();
    } catch (error) {
      const message = `In this editor Everpane runs without ${feature}. ${messageOf(error)}`;
      warnings.once(message, message);
      return vscode.Disposable.from();
    }
  }

  const tasks = optional('its tasks', () => new Tasks(tabs, warnings));
  context.subscriptions.push(
    optional(
      "the backend's settings",
      () => new BackendSettingsSender(backend, globalState, warnings),
    ),
    optional('its commands for panes', () => registerPaneCommands(services, launcher)),
    optional('its commands for the backend', () => registerBackendCommands(backend)),
    optional('the Panes view', () => registerPanesView(services)),
    optional('attention marks', () => registerAttention(services, globalState)),
    optional('its offer to resume programs', () => new ResumeOffer(services, workspaceState)),
    optional('its commands for history', () => registerHistory(services)),
    optional('its MCP server', () => registerMcpServer(context)),
    optional('its commands for setting up', () => registerSetup(context, backend, warnings)),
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
