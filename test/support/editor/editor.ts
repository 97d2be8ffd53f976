import { execFile } from 'node:child_process';
import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { type BrowserContext, type ViewportSize, chromium } from 'playwright-core';
import {
  CodeServer,
  type CodeServerOptions,
  installExtension,
} from '../../../scripts/tools/code-server';
import { obtainBrowser, obtainCodeServer } from '../../../scripts/tools/obtain';
import { root } from '../../../scripts/tools/programs';
import { VSIX } from '../../../scripts/tools/vsix';
import type * as Library from '../../../src/client';
import { untilGone } from '../processes';
import { PATIENCE_MS, eventually } from './eventually';
import { Hosts } from './hosts';
import { EditorWindow } from './window';

const BROWSER_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

const SETTINGS = {
  // Without the GPU, a terminal's rows are text in the page.
  'terminal.integrated.gpuAcceleration': 'off',
  'terminal.integrated.defaultProfile.linux': 'Everpane',
  'terminal.integrated.defaultProfile.osx': 'Everpane',
  'terminal.integrated.initialHint': false,
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.reduceMotion': 'on',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'chat.disableAIFeatures': true,
  'extensions.autoCheckUpdates': false,
  'window.confirmBeforeClose': 'never',
};

/** Built-in extensions that would activate with every window, and have no part in terminals. */
const UNUSED_EXTENSIONS = ['emmet', 'github', 'github-authentication', 'merge-conflict'];

/** What the server and the browser need of the scratch folder while they run. */
const IN_USE = ['server', 'browser', 'tmp', 'driver.sock'];

export interface EditorOptions {
  /** User settings, laid over the defaults above. Undefined removes one. */
  settings?: Record<string, unknown>;
  /** Files by path from the scratch folder, which holds `home/` and the workspace `project/`. */
  files?: Record<string, string>;
  /** More variables for the server. */
  env?: NodeJS.ProcessEnv;
  /** With false, Everpane is not installed. */
  install?: boolean;
}

/** A code-server with the packaged extension, a browser and a backend, in a scratch folder. */
export class Editor {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'everpane-editor-')));
  readonly workspace = this.path('project');
  readonly hosts = new Hosts(this.folder);
  /** How the server is started. A change takes effect at the next `startServer`. */
  readonly server: CodeServerOptions = {
    program: obtainCodeServer(),
    folder: this.path('server'),
    env: {
      PATH: process.env.PATH,
      LANG: 'C.UTF-8',
      SHELL: '/bin/bash',
      HOME: this.path('home'),
      TMPDIR: this.path('tmp'),
      EVERPANE_HOME: this.path('state'),
      EVERPANE_TEST_DRIVER: this.folder,
      EXTENSIONS_GALLERY: '{}',
    },
  };
  /** The build that `cli` and `backend` use. One that is newer than the backend takes its place. */
  dist = join(root, 'dist');
  port = 0;
  /** One context for all windows and reloads, since the editor keeps its layout in the browser. */
  context!: BrowserContext;
  private running: CodeServer | undefined;
  private windows: EditorWindow[] = [];
  /** The server's options, for as long as it has the default ones and only this build installed. */
  private stockServer: string | undefined;

  static async start({ env, install = true, ...contents }: EditorOptions = {}): Promise<Editor> {
    const editor = new Editor();
    try {
      for (const name of ['home', 'tmp']) mkdirSync(editor.path(name));
      Object.assign(editor.server.env, env);
      Hosts.installDriver(editor.path('server/extensions'));
      if (install) editor.install(VSIX);
      if (install && !env) editor.stockServer = JSON.stringify(editor.server);
      await editor.startServer();
      // A profile on disk caches the editor's compiled scripts, which shortens every reload.
      editor.context = await chromium.launchPersistentContext(editor.path('browser'), {
        executablePath: obtainBrowser(),
        args: BROWSER_FLAGS,
        viewport: { width: 1400, height: 900 },
        permissions: ['clipboard-read', 'clipboard-write'],
      });
      editor.context.setDefaultTimeout(PATIENCE_MS);
      await editor.prepare(contents);
      return editor;
    } catch (error) {
      await editor.stop();
      throw error;
    }
  }

  /** Writes the settings and the files, and gives the browser the storage of a first visit. */
  async prepare({ settings, files }: Pick<EditorOptions, 'settings' | 'files'>): Promise<void> {
    mkdirSync(this.workspace);
    this.write({
      'home/.bashrc': "PS1='$ '\n",
      'server/data/User/settings.json': JSON.stringify({ ...SETTINGS, ...settings }),
      ...files,
    });
    const origin = `http://127.0.0.1:${this.port}`;
    const page = await this.context.newPage();
    const devTools = await this.context.newCDPSession(page);
    await devTools.send('Storage.clearDataForOrigin', {
      origin,
      storageTypes: 'indexeddb,local_storage',
    });
    await page.goto(`${origin}/healthz`);
    await page.evaluate(disableExtensions, UNUSED_EXTENSIONS);
    await page.close();
  }

  /** Whether `clear` and `prepare` would make this the same as an editor started with no options. */
  get isReusable(): boolean {
    return this.running !== undefined && this.stockServer === JSON.stringify(this.server);
  }

  /** Ends every window, terminal and pane, and deletes all files. The server and the browser stay. */
  async clear(): Promise<void> {
    for (const window of this.windows.splice(0)) {
      if (window.page.isClosed()) continue;
      // The server would give built-in terminals back to the next window.
      await window.api((vscode) => vscode.window.terminals.forEach((one) => one.dispose()));
      await window.close();
    }
    await this.hosts.killAll();
    await this.stopBackend();
    const names = readdirSync(this.folder).filter((name) => !IN_USE.includes(name));
    for (const name of [...names, 'server/data/User', 'server/data/Machine'])
      rmSync(this.path(name), { recursive: true, force: true, maxRetries: 5 });
  }

  path(...parts: string[]): string {
    return join(this.folder, ...parts);
  }

  write(files: Record<string, string>): void {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), text);
    }
  }

  read(name: string): string {
    return readFileSync(this.path(name), 'utf8');
  }

  /** The last lines that Everpane has logged in any window, each with the name of its extension host. */
  extensionLog(): string {
    const logs = 'server/data/logs';
    const lines = readdirSync(this.path(logs), { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('Everpane.log'))
      .flatMap((name) =>
        (this.read(join(logs, name)).match(/^\d.*/gm) ?? []).map(
          (line) => `${line} (${basename(dirname(dirname(name)))})`,
        ),
      );
    return lines.sort().slice(-40).join('\n');
  }

  install(vsix: string): void {
    this.stockServer = undefined;
    installExtension(this.server, vsix);
  }

  /** Opens a window on a folder or a `.code-workspace` file, or with null on nothing. */
  async open(
    target: string | null = this.workspace,
    viewport?: ViewportSize,
  ): Promise<EditorWindow> {
    const window = new EditorWindow(this, await this.context.newPage(), target);
    this.windows.push(window);
    if (viewport) await window.page.setViewportSize(viewport);
    await window.load();
    return window;
  }

  url(target: string | null): string {
    const key = target?.endsWith('.code-workspace') ? 'workspace' : 'folder';
    const query = new URLSearchParams(target === null ? { ew: 'true' } : { [key]: target });
    return `http://127.0.0.1:${this.port}/?${query}`;
  }

  /** It keeps its port, so that the browser knows it again. */
  async startServer(): Promise<void> {
    const flags = ['--auth', 'none', '--disable-workspace-trust'];
    this.running = await CodeServer.start(this.server, this.port, flags);
    this.port = this.running.port;
  }

  /** Ends the server with all its extension hosts, as a crash would. */
  async killServer(): Promise<void> {
    await this.running?.stop('SIGKILL');
    this.running = undefined;
  }

  /** Runs the built `everpane` command on this editor's instance, and gives what it printed. */
  async cli(...args: string[]): Promise<string> {
    const command = [join(this.dist, 'cli.js'), ...args];
    const options = { env: this.server.env, cwd: this.workspace };
    return (await promisify(execFile)(process.execPath, command, options)).stdout;
  }

  /** Lends a connection to this editor's backend, which has to be running. */
  async backend<T>(use: (client: Library.Client) => Promise<T>): Promise<T> {
    const { connect }: typeof Library = createRequire(__filename)(join(this.dist, 'client.js'));
    const client = await connect({ home: this.path('state'), start: false });
    try {
      return await use(client);
    } finally {
      client.disconnect();
    }
  }

  panes(): Promise<Library.PaneInfo[]> {
    return this.backend((client) => client.list());
  }

  pane(idOrName: string): Promise<Library.PaneInfo> {
    return this.backend((client) => client.pane(idOrName).info());
  }

  /** Closes every pane, and with it its tabs. */
  async closePanes(): Promise<void> {
    // A window is ready before the backend that it starts.
    await eventually(() => this.panes());
    await this.backend(async (client) => {
      await Promise.all((await client.list()).map(({ id }) => client.pane(id).close()));
    });
  }

  async stop(): Promise<void> {
    await this.killServer();
    await this.context?.close();
    this.hosts.close();
    await this.stopBackend();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  private async stopBackend(): Promise<void> {
    try {
      await this.backend(async (client) => {
        await client.shutdown({ force: true });
        await untilGone(client.backend.pid);
      });
    } catch (error) {
      if ((error as { code?: string }).code !== 'BackendNotRunning') throw error;
    }
  }
}

/** Runs in a page. No setting disables a built-in extension, so this stores what Disable would. */
function disableExtensions(names: string[]): Promise<unknown> {
  const disabled = JSON.stringify(names.map((name) => ({ id: `vscode.${name}` })));
  const request = indexedDB.open('vscode-web-state-db-global');
  request.onupgradeneeded = () =>
    request.result.createObjectStore('ItemTable').put(disabled, 'extensionsIdentifiers/disabled');
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(undefined);
    request.onerror = () => reject(new Error(request.error?.message));
  });
}
