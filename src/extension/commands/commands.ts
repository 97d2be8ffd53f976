import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import * as v from 'valibot';
import * as vscode from 'vscode';
import type { Pane, PaneInfo } from '../../client';
import { activeFolder, pickStartingDirectory, startingDirectory } from '../shell/directory';
import { labelOf } from '../tabs/label';
import type { Tabs } from '../tabs/tabs';
import { askColor, askIcon, askName, askSignal, confirmEnding } from './dialogs';
import { pickPane } from './pick-pane';
import type { Handler } from './register';
import { namedPane, targetPane, targetPanes } from './target';

const newTerminalSchema = v.object({ cwd: v.optional(v.string()), name: v.optional(v.string()) });

/** Every command about panes and tabs, by its id after `everpane.`. */
export function paneCommands(tabs: Tabs): Record<string, Handler> {
  const { backend } = tabs;

  /** A command whose first argument may name a pane. A second one answers its question. */
  function onPane(
    verb: string,
    action: (pane: Pane, info: PaneInfo, answer: string | undefined) => unknown,
  ): Handler {
    return async (argument, answer) => {
      const info = await targetPane(tabs, argument, `The pane to ${verb}`);
      const given = typeof answer === 'string' ? answer : undefined;
      if (info) await action(await backend.pane(info.id), info, given);
    };
  }

  /** A command that also takes all the panes that are selected in a list. */
  function onPanes(verb: string, action: (pane: Pane) => unknown): Handler {
    return async (...args) => {
      const panes = await selection(verb, args);
      await Promise.all(panes.map(action));
    };
  }

  async function selection(verb: string, args: unknown[]): Promise<Pane[]> {
    const panes = await targetPanes(tabs, args, () =>
      targetPane(tabs, undefined, `The pane to ${verb}`),
    );
    return Promise.all(panes.map(({ id }) => backend.pane(id)));
  }

  function setNote(key: string, ask: () => Promise<string | null | undefined>): Handler {
    return onPane('change', async (pane, _, answer) => {
      const value = answer ?? (await ask());
      if (value === undefined) return;
      await tabs.redecorate(await pane.update({ meta: { [key]: value || null } }));
    });
  }

  return {
    async newTerminal(argument) {
      const { cwd, name } = v.is(newTerminalSchema, argument) ? argument : {};
      const directory = cwd
        ? startingDirectory(activeFolder(), cwd)
        : await pickStartingDirectory();
      if (directory) tabs.create(directory, name || undefined);
    },
    async openInFolder(clicked, selected) {
      const uris = [selected, clicked].flat().filter((uri) => uri instanceof vscode.Uri);
      const folders = uris.map(({ fsPath }) =>
        statSync(fsPath).isDirectory() ? fsPath : dirname(fsPath),
      );
      if (folders.length === 0) await vscode.commands.executeCommand('everpane.newTerminal');
      for (const folder of new Set(folders)) tabs.create(folder);
    },
    split: onPane('split', async ({ id }) => {
      await tabs.show(id);
      const parent = tabs.forPane(id);
      if (parent) await tabs.split(parent);
    }),
    async attach(argument) {
      const pane =
        (await namedPane(tabs, argument)) ?? (await pickPane(tabs, 'The pane to attach to'));
      if (pane) await tabs.show(pane.id);
    },
    detach: onPanes('detach', ({ id }) => tabs.detach(id)),
    rename: onPane('rename', async (pane, info, answer) => {
      const name = answer ?? (await askName(info));
      if (name !== undefined) await pane.update({ name: name || null });
    }),
    changeIcon: setNote('icon', askIcon),
    changeColor: setNote('color', askColor),
    clear: onPanes('clear', (pane) => pane.clear()),
    interrupt: onPanes('interrupt', (pane) => pane.interrupt()),
    terminate: onPanes('terminate', (pane) => pane.terminate()),
    kill: onPanes('kill', (pane) => pane.kill()),
    hangUp: onPanes('hang up', (pane) => pane.hangup()),
    async sendSignal(clicked, answer) {
      const panes = await selection('signal', [clicked, answer]);
      if (panes.length === 0) return;
      const signal = typeof answer === 'string' ? answer : await askSignal();
      if (signal) await Promise.all(panes.map((pane) => pane.signal(signal)));
    },
    async closePane(clicked, selected) {
      const panes = await targetPanes(tabs, [clicked, selected], () =>
        pickPane(tabs, 'The pane to close'),
      );
      const busy = panes.filter((pane) => pane.busy);
      const what = panes.length === 1 ? `"${labelOf(panes[0]!)}"` : `${panes.length} panes`;
      // A caller that gives an id has made up its mind.
      const ask = busy.length > 0 && typeof clicked !== 'string';
      const action = panes.length === 1 ? 'Close Pane' : 'Close Panes';
      if (ask && !(await confirmEnding(`Close ${what}?`, action, busy))) return;
      await Promise.all(panes.map(async ({ id }) => (await backend.pane(id)).close()));
    },
  };
}
