import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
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
import { PATIENCE_MS } from './eventually';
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
  port = 0;
  /** One context for all windows and reloads, since the editor keeps its layout in the browser. */
  context!: BrowserContext;
  private running: CodeServer | undefined;

  static async start({
    settings,
    files,
    env,
    install = true,
  }: EditorOptions = {}): Promise<Editor> {
    const editor = new Editor();
    try {
      for (const name of ['project', 'tmp']) mkdirSync(editor.path(name));
      editor.write({
        'home/.bashrc': "PS1='$ '\n",
        'server/data/User/settings.json': JSON.stringify({ ...SETTINGS, ...settings }),
        ...files,
      });
      Object.assign(editor.server.env, env);
      Hosts.installDriver(editor.path('server/extensions'));
      if (install) editor.install(VSIX);
      await editor.startServer();
      // A profile on disk caches the editor's compiled scripts, which shortens every reload.
      editor.context = await chromium.launchPersistentContext(editor.path('browser'), {
        executablePath: obtainBrowser(),
        args: BROWSER_FLAGS,
        viewport: { width: 1400, height: 900 },
        permissions: ['clipboard-read', 'clipboard-write'],
      });
      editor.context.setDefaultTimeout(PATIENCE_MS);
      return editor;
    } catch (error) {
      await editor.stop();
      throw error;
    }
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

  install(vsix: string): void {
    installExtension(this.server, vsix);
  }

  /** Opens a window on a folder or a `.code-workspace` file, or with null on nothing. */
  async open(
    target: string | null = this.workspace,
    viewport?: ViewportSize,
  ): Promise<EditorWindow> {
    const window = new EditorWindow(this, await this.context.newPage(), target);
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
  }

  /** Runs the built `everpane` command on this editor's instance, and gives what it printed. */
  async cli(...args: string[]): Promise<string> {
    const command = [join(root, 'dist/cli.js'), ...args];
    const options = { env: this.server.env, cwd: this.workspace };
    return (await promisify(execFile)(process.execPath, command, options)).stdout;
  }

  /** Lends a connection to this editor's backend, which has to be running. */
  async backend<T>(use: (client: Library.Client) => Promise<T>): Promise<T> {
    const { connect }: typeof Library = createRequire(__filename)(join(root, 'dist/client.js'));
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
    await this.backend(async (client) => {
      await Promise.all((await client.list()).map(({ id }) => client.pane(id).close()));
    });
  }

  async stop(): Promise<void> {
    await this.killServer();
    await this.context?.close();
    this.hosts.close();
    await this.backend((client) => client.shutdown({ force: true })).catch((error) => {
      if (error.code !== 'BackendNotRunning') throw error;
    });
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
