import assert from 'node:assert/strict';
import type * as vscode from 'vscode';
import type * as Library from '../../../src/client';
import { eventually } from '../../support/editor/eventually';

export interface World {
  api: typeof vscode;
  extension: vscode.Extension<typeof Library>;
  /** A connection made through the library that the extension exports. */
  client: Library.Client;
}

/** Opens a terminal by the command, and gives it with its pane. */
async function newTerminal({ api, client }: World, name: string, text?: string) {
  await api.commands.executeCommand('everpane.newTerminal', { name });
  const terminal = api.window.terminals.find((terminal) => terminal.name === name)!;
  if (text) terminal.sendText(text);
  return { terminal, pane: await eventually(() => client.find(name)) };
}

function hasTab({ api }: World, name: string, wanted: boolean) {
  return eventually(() =>
    assert.equal(api.window.terminals.filter((terminal) => terminal.name === name).length, +wanted),
  );
}

/** These use the extension API alone, and any shell, so they run in every editor on every system. */
export const CASES: Record<string, (world: World) => Promise<void>> = {
  async 'every command in the manifest is registered'({ api, extension }) {
    const registered = await api.commands.getCommands();
    for (const { command } of extension.packageJSON.contributes.commands)
      assert.ok(registered.includes(command), command);
  },

  async 'text sent right after creating a terminal arrives once'(world) {
    const { pane } = await newTerminal(world, 'early', 'echo marker');
    await pane.waitFor(/^marker\s*$/);
    assert.equal((await pane.history()).match(/^marker\s*$/gm)?.length, 1);
  },

  async 'other extensions can run commands through shell integration'(world) {
    const { terminal } = await newTerminal(world, 'integrated');
    const integration = await eventually(() => terminal.shellIntegration ?? assert.fail());
    let output = '';
    for await (const data of integration.executeCommand('echo through').read()) output += data;
    assert.match(output, /through/);
  },

  async 'a pane is renamed, detached, attached and closed by its id'(world) {
    const run = world.api.commands.executeCommand;
    const { pane } = await newTerminal(world, 'before');
    const { pid } = await pane.info();
    await run('everpane.rename', pane.id, 'after');
    await hasTab(world, 'after', true);
    await run('everpane.detach', pane.id);
    await hasTab(world, 'after', false);
    await run('everpane.attach', pane.id);
    await run('everpane.attach', pane.id);
    await hasTab(world, 'after', true);
    assert.equal((await pane.info()).pid, pid);
    await run('everpane.closePane', pane.id);
    await hasTab(world, 'after', false);
    await assert.rejects(pane.info(), { code: 'PaneNotFound' });
  },

  async 'an extension that disposes of a terminal only detaches its pane'(world) {
    const { terminal, pane } = await newTerminal(world, 'disposed');
    await eventually(async () => assert.equal((await pane.info()).clients, 1));
    terminal.dispose();
    await eventually(async () => assert.equal((await pane.info()).clients, 0));
    assert.equal((await pane.info()).state, 'running');
  },

  async 'each signal command ends a program in its own way'({ api, client }) {
    const commands = [
      ['SIGINT', 'interrupt'],
      ['SIGTERM', 'terminate'],
      ['SIGKILL', 'kill'],
      ['SIGHUP', 'hangUp'],
      ['SIGTERM', 'sendSignal', 'term'],
    ];
    const windows = process.platform === 'win32';
    for (const [signal, command, ...answer] of commands) {
      const pane = await client.spawn(
        windows ? { program: 'timeout', args: ['600'] } : { program: 'sleep', args: ['600'] },
      );
      // ConPTY loses a Ctrl+C that comes before the program has its console.
      if (windows) await pane.waitFor(/\S/);
      await api.commands.executeCommand(`everpane.${command}`, pane.id, ...answer);
      const status = await pane.wait();
      if (windows && signal === 'SIGINT') assert.notEqual(status.exitCode, 0);
      else assert.equal(status.signal, signal);
    }
  },

  async 'a command on an unknown pane fails, and names it'({ api }) {
    await assert.rejects(
      async () => api.commands.executeCommand('everpane.kill', 'nosuch'),
      /nosuch/,
    );
  },
};
