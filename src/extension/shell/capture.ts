import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { type Socket, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { addAbortSignal } from 'node:stream';
import { json } from 'node:stream/consumers';
import * as v from 'valibot';
import * as vscode from 'vscode';
import type { EnvironmentOverlay } from '../../client';
import { type Environment, layered } from '../../host/environment';
import { privateSocketAddress } from '../../host/system';

/** It takes a fifth of a second, and about two while the editor starts. */
const TIMEOUT_MS = 8000;

const SCRIPT =
  "require('net').connect(process.env.EVERPANE_CAPTURE).on('error',()=>{})" +
  '.end(JSON.stringify(process.env))';

/** What only the capturing terminal has. */
const OWN_VARIABLES = {
  EVERPANE_CAPTURE: null,
  ELECTRON_RUN_AS_NODE: null,
  VSCODE_NONCE: null,
  PWD: null,
};

/**
 * The environment that a built-in terminal would get. No API tells what other extensions add to it,
 * so a hidden terminal runs the editor's own Node, which sends it here through a private socket.
 */
export async function captureEnvironment(
  folder: vscode.WorkspaceFolder | undefined,
  env: EnvironmentOverlay,
): Promise<Environment> {
  const directory = await mkdtemp(join(tmpdir(), 'everpane-'));
  const address = privateSocketAddress(directory);
  const server = createServer();
  const failure = new AbortController();
  const { signal } = failure;
  const fail = (why: string): void => failure.abort(new Error(`Its hidden terminal ${why}`));
  const timer = setTimeout(fail, TIMEOUT_MS, 'did not answer in time.');
  let terminal: vscode.Terminal | undefined;
  const ending = vscode.window.onDidCloseTerminal((closed) => {
    if (closed === terminal && closed.exitStatus?.code !== 0)
      fail('failed. Check NODE_OPTIONS, and the setting terminal.integrated.cwd.');
  });
  try {
    await once(server.listen(address), 'listening');
    terminal = vscode.window.createTerminal({
      name: 'Everpane environment',
      shellPath: process.execPath,
      shellArgs: ['-e', SCRIPT],
      cwd: folder?.uri,
      env: { ...env, ELECTRON_RUN_AS_NODE: '1', EVERPANE_CAPTURE: address },
      hideFromUser: true,
      isTransient: true,
    });
    const [socket] = (await once(server, 'connection', { signal })) as [Socket];
    const captured = await json(addAbortSignal(signal, socket));
    return layered(v.parse(v.record(v.string(), v.string()), captured), OWN_VARIABLES);
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    clearTimeout(timer);
    ending.dispose();
    terminal?.dispose();
    server.close();
    await rm(directory, { recursive: true, force: true });
  }
}
