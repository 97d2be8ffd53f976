/**
 * A program written against the library of 0.1.0. It is run with every pairing of client and backend,
 * and compiled against every version's declarations. Add to it for later releases; never change it.
 */
import type * as Everpane from 'everpane';

type Library = typeof Everpane;

/** Gives all that it saw, without the ids, pids and times that differ from one run to the next. */
export async function useLibrary(library: Library, home: string): Promise<Record<string, unknown>> {
  const connectOptions: Everpane.ConnectOptions = { home, timeoutMs: 30_000 };
  const client: Everpane.Client = await library.connect(connectOptions);
  const events: Everpane.BackendEvent[] = [];
  const stop: () => void = await client.subscribe((event) => events.push(event));
  try {
    return {
      settings: await useSettings(client),
      script: await useScript(client, library),
      shell: await useShell(client),
      attachment: await useAttachment(client),
      events: events.flatMap(({ type }) => (/^(created|exited|closed)$/.test(type) ? [type] : [])),
    };
  } finally {
    stop();
    client.disconnect();
  }
}

async function useSettings(client: Everpane.Client): Promise<unknown> {
  const history: Everpane.HistoryLimits = { lines: 500, megabytes: 8 };
  const settings: Everpane.Settings = {
    history,
    persist: true,
    keepFinished: { days: 9, count: 9 },
  };
  const changed: Everpane.Settings = await client.configure(settings);
  const status: Everpane.BackendStatus = await client.status();
  const warnings: Everpane.Warning[] = status.warnings;
  const lines: number = status.settings.history.lines;
  return { changed, warnings, lines };
}

async function useScript(client: Everpane.Client, library: Library): Promise<unknown> {
  const size: Everpane.Size = { cols: 40, rows: 5 };
  const env: Everpane.EnvironmentOverlay = { GREETING: 'café', UNWANTED: null };
  const source = 'seq 20; echo "$GREETING"; read line; stty size; read line; exit 3';
  const options: Everpane.SpawnOptions = { program: 'sh', args: ['-c', source], env, size };
  const pane: Everpane.Pane = await client.spawn({ ...options, cwd: '/', name: 'script' });
  const waitFor: Everpane.WaitForOptions = { signal: AbortSignal.timeout(30_000) };
  const greeting: string = await pane.waitFor(/^caf/, waitFor);
  await pane.resize({ cols: 50, rows: 6 });
  await pane.write('one\n');
  await pane.waitFor(/^6 50$/);
  await pane.notify('look');
  const attention: Everpane.Attention | null = (await pane.info()).attention;
  await pane.dismissAttention();
  await pane.update({ name: 'renamed', meta: { place: 2 } });
  await pane.write(Buffer.from('two\n'));
  const status: Everpane.ExitStatus = await (await client.find('renamed')).wait();

  const pages: Everpane.Lines[] = [];
  for await (const page of pane.lines()) pages.push(page);
  const searchOptions: Everpane.SearchOptions = { regex: true };
  const hits: Everpane.SearchHit[] = [];
  for await (const hit of client.search('^1[05]$|caf', searchOptions)) hits.push(hit);
  const read = {
    screen: await pane.screen(),
    history: await pane.history(),
    pages: pages.map(({ data }) => data.toString()).join(''),
    snapshotHasText: (await pane.snapshot(100)).includes('café'),
    hits: hits.map((hit) => ({ ...hit, pane: hit.pane.name })),
    info: lasting(await pane.info()),
  };
  const refusal: Everpane.ErrorCode | undefined = await pane.write('x').then(
    () => undefined,
    (error: unknown) => (error instanceof library.EverpaneError ? error.code : undefined),
  );

  const program: Everpane.ProgramOptions = { program: 'cat' };
  const { interrupted }: Everpane.Revival = await pane.revive(program);
  await pane.clear();
  const cleared = await pane.history();
  const target: Everpane.SignalOptions = { target: 'process' };
  await pane.terminate(target);
  const ended = await pane.wait();
  await pane.close();
  const reason = attention?.reason;
  return { greeting, reason, status, read, refusal, interrupted, cleared, ended };
}

async function useShell(client: Everpane.Client): Promise<Everpane.CommandResult> {
  const pane = await client.spawn({ program: 'bash', env: { HOME: client.home.root } });
  const cancellable: Everpane.Cancellable = { signal: AbortSignal.timeout(30_000) };
  const result = await pane.run('echo hello; (exit 4)', cancellable);
  await pane.close();
  return result;
}

async function useAttachment(client: Everpane.Client): Promise<unknown> {
  const pane = await client.spawn({ program: 'sh', args: ['-c', 'read name; stty size; exit 5'] });
  const appearance: Everpane.Appearance = { background: 'rgb:0000/0000/0000' };
  const options: Everpane.AttachOptions = {
    mayType: true,
    mayLease: true,
    claim: true,
    appearance,
  };
  const attachment: Everpane.Attachment = await pane.attach({
    ...options,
    size: { cols: 100, rows: 30 },
  });
  const update: Everpane.AttachmentUpdate = { looking: true, lines: 100 };
  attachment.update(update);
  attachment.write('world\r');
  const items: Everpane.AttachmentItem[] = [];
  for await (const item of attachment) items.push(item);
  await pane.close();
  const output = items.map((item) => (item.type === 'output' ? String(item.data) : '')).join('');
  return { sawSize: output.includes('30 100'), last: items.at(-1) };
}

function lasting(info: Everpane.PaneInfo): unknown {
  const { name, state, cols, rows, cwd, exitCode, signal, meta, origin, args, clients } = info;
  return { name, state, cols, rows, cwd, exitCode, signal, meta, origin, args, clients };
}

/** The rest of the published names, which only the compiler looks at. */
export async function useTheRest(library: Library, event: Everpane.PaneEvent): Promise<string[]> {
  const diagnostics: Everpane.Diagnostics = await library.diagnose({ home: '' });
  const findings: Everpane.Finding[] = diagnostics.findings;
  const installOptions: Everpane.InstallOptions = {};
  const installation: Everpane.Installation = library.installCommand(installOptions);
  const backend: Everpane.BackendInfo = (await library.connect({ start: false })).backend;
  return [
    library.formatDiagnostics(diagnostics),
    library.refreshCommand(),
    library.LIMITS.panes.toFixed(),
    ...findings.map(({ subject }) => subject),
    ...Object.keys(installation),
    backend.build.version,
    event.pane.id,
  ];
}
