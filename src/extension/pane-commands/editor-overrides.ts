import * as vscode from 'vscode';
import type { Pane } from '../../client';
import type { Override, PassOn } from '../commands/overrides';
import { clickedTerminal } from '../commands/pane-arguments';
import { paneItems } from '../commands/pick-pane';
import { isDetached } from '../pane-summary';
import type { Services } from '../services';
import { isDefaultProfile } from '../settings';
import { pickStartingDirectory } from '../shell/directory';
import type { Launcher } from '../shell/launcher';
import type { RecentCommands } from './recent-commands';
import { TerminalRunner } from './run-in-terminal';

type PaneAction = (
  pane: Pane,
  call: { terminal: vscode.Terminal; argument: unknown; passOn: PassOn },
) => unknown;

const { executeCommand } = vscode.commands;

/**
 * The editor's commands that go wrong for a Pseudoterminal or a contributed profile, by id, each with
 * what happens instead. VS Code has them in `terminalActions.ts` and `terminalContrib`.
 */
export function editorOverrides(
  services: Services,
  launcher: Launcher,
  recentCommands: RecentCommands,
): Record<string, Override> {
  const { backend, tabs } = services;
  const runner = new TerminalRunner(services);
  const hasPanes = (): boolean => vscode.window.terminals.some((terminal) => tabs.kindOf(terminal));
  const isInUse = (): boolean => isDefaultProfile() || hasPanes();

  /** Acts if the clicked terminal, or else the active one, shows a pane of one of these kinds. */
  function onPane(action: PaneAction, kinds = ['shell']): Override {
    return {
      when: hasPanes,
      async run(args, passOn) {
        const terminal = (await clickedTerminal(args)) ?? vscode.window.activeTerminal;
        const id = kinds.includes(tabs.kindOf(terminal) ?? '') && (await tabs.paneIdOf(terminal));
        return terminal && id
          ? action(await backend.pane(id), { terminal, argument: args[0], passOn })
          : passOn();
      },
    };
  }

  function ours(command: string, kinds?: string[]): Override {
    return onPane(({ id }) => executeCommand(command, id), kinds);
  }

  function asDefault(open: (argument: unknown) => unknown): Override {
    return { when: isDefaultProfile, run: ([argument]) => open(argument) };
  }

  /** A keybinding or an extension may ask for a certain profile or place, which only the editor can give. */
  function unlessProfileOrPlace(override: Override): Override {
    const isAsked = (options: unknown): boolean =>
      ['config', 'profileName', 'location'].some((key) => key in Object(options));
    return {
      ...override,
      run: (args, passOn) => (isAsked(args[0]) ? passOn() : override.run(args, passOn)),
    };
  }

  function openingPaneFirst({ run }: Pick<Override, 'run'>): Override {
    return {
      when: isInUse,
      run: (args, passOn) => runner.openPaneIfNeeded().then(() => run(args, passOn)),
    };
  }

  async function createIn(column: vscode.ViewColumn, thenCommand?: string): Promise<void> {
    const directory = await pickStartingDirectory();
    if (!directory) return;
    await tabs.create(directory, undefined, column);
    if (thenCommand) await executeCommand(thenCommand);
  }

  /** A shell of the editor's gets today's profile and environment. Any other program is started as it was. */
  async function relaunch(pane: Pane): Promise<void> {
    const { origin, cwd, meta } = await pane.info();
    if (origin !== 'editor' || typeof meta.nonce !== 'string') await pane.restart();
    else await pane.relaunch(await launcher.prepareShell(cwd)(cwd, meta.nonce));
  }

  async function attachToSession(passOn: PassOn): Promise<unknown> {
    const detached = [...backend.panes.values()].filter((pane) => isDetached(pane, tabs));
    if (detached.length === 0) return passOn();
    const builtIn = { label: "A built-in terminal's session…", pane: undefined };
    const choice = await vscode.window.showQuickPick([...paneItems(detached, tabs), builtIn]);
    return choice && (choice.pane ? tabs.show(choice.pane.id) : passOn());
  }

  const { Active, Beside } = vscode.ViewColumn;
  const split = unlessProfileOrPlace(ours('everpane.split'));
  const newTerminal = asDefault((options) => executeCommand('everpane.newTerminal', options));
  const newInEditorArea = unlessProfileOrPlace(asDefault(() => createIn(Active)));
  const commandNavigation: Override = {
    when: hasPanes,
    run(_, passOn) {
      tabs.beforeCommandNavigation();
      return passOn();
    },
  };

  return {
    // It clears the editor's copy and tells us nothing, so the text would be back after a reload.
    'workbench.action.terminal.clear': ours('everpane.clear'),
    // No extension can read what these set, so it would be lost at a reload.
    'workbench.action.terminal.changeIcon': ours('everpane.changeIcon'),
    'workbench.action.terminal.changeIconActiveTab': ours('everpane.changeIcon'),
    'workbench.action.terminal.changeColor': ours('everpane.changeColor'),
    'workbench.action.terminal.changeColorActiveTab': ours('everpane.changeColor'),
    // The first is reported exactly as the trash can is, and the second knows no panes.
    'workbench.action.terminal.detachSession': ours('everpane.detach', ['shell', 'task']),
    'workbench.action.terminal.attachToSession': {
      when: () => backend.panes.size > 0,
      run: (_, passOn) => attachToSession(passOn),
    },
    // These do not reach a Pseudoterminal's program.
    'workbench.action.terminal.relaunch': onPane(relaunch),
    'workbench.action.terminal.sendSignal': onPane(
      ({ id }, { argument }) =>
        executeCommand('everpane.sendSignal', id, (argument as { signal?: unknown })?.signal),
      ['shell', 'task'],
    ),
    // These do not tell a profile's provider which terminal is being split.
    'workbench.action.terminal.split': split,
    'workbench.action.terminal.splitActiveTab': split,
    'workbench.action.terminal.splitInActiveWorkspace': split,
    // These do not tell a profile's provider the directory. At start-up, coming through here also
    // tells a person's request from the one that the editor makes for an empty panel.
    'workbench.action.terminal.new': unlessProfileOrPlace(newTerminal),
    'workbench.action.terminal.newWithCwd': newTerminal,
    openInIntegratedTerminal: {
      when: isDefaultProfile,
      run: (args, passOn) =>
        args[0] instanceof vscode.Uri && args[0].scheme === 'file'
          ? executeCommand('everpane.openInFolder', ...args)
          : passOn(),
    },
    // In a remote window these fail for a contributed profile: they use a terminal that they never got.
    'workbench.action.createTerminalEditor': newInEditorArea,
    'workbench.action.createTerminalEditorSameGroup': newInEditorArea,
    'workbench.action.createTerminalEditorSide': asDefault(() => createIn(Beside)),
    'workbench.action.terminal.newInNewWindow': asDefault(() =>
      createIn(Active, 'workbench.action.moveEditorToNewWindow'),
    ),
    'workbench.action.terminal.runSelectedText': {
      when: isDefaultProfile,
      run: (_, passOn) => runner.runSelectedText(passOn),
    },
    'workbench.action.terminal.runActiveFile': {
      when: isInUse,
      run: (_, passOn) => runner.runActiveFile(passOn),
    },
    'workbench.action.terminal.writeDataToTerminal': openingPaneFirst({
      run: (_, passOn) => passOn(),
    }),
    // It also reads a shell's history file only for a terminal whose shell the editor knows.
    'workbench.action.terminal.runRecentCommand': openingPaneFirst(
      onPane((pane, { terminal, passOn }) => recentCommands.offer(terminal, pane, passOn)),
    ),
    // Any answer from the terminal, even to our own query, puts these back at the last command.
    'workbench.action.terminal.scrollToPreviousCommand': commandNavigation,
    'workbench.action.terminal.scrollToNextCommand': commandNavigation,
    'workbench.action.terminal.selectToPreviousCommand': commandNavigation,
    'workbench.action.terminal.selectToNextCommand': commandNavigation,
  };
}
