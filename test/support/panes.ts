import type { BackendEvent, Client, SpawnOptions } from 'everpane';

/** A pane that runs a POSIX shell script. */
export function script(client: Client, source: string, options: SpawnOptions = {}) {
  return client.spawn({ program: 'sh', args: ['-c', source], ...options });
}

/** A pane that runs JavaScript, which every platform can. */
export function nodeScript(client: Client, source: string, options: SpawnOptions = {}) {
  return client.spawn({ program: process.execPath, args: ['-e', source], ...options });
}

/** An interactive bash with job control, no marks and no start-up files, at its `$` prompt. */
export async function plainShell(client: Client, options: SpawnOptions = {}) {
  const env = { PS1: '$ ', HISTFILE: '/dev/null', ...options.env };
  const pane = await client.spawn({
    program: 'bash',
    args: ['--norc', '--noprofile'],
    ...options,
    env,
  });
  await pane.waitFor(/^\$/);
  return pane;
}

/** The lines that `seq` prints. */
export function numbers(from: number, to: number) {
  return Array.from({ length: to - from + 1 }, (_, index) => String(from + index));
}

export function linesOf(text: string) {
  return text.trimEnd().split('\n');
}

/** Collects the backend's events. `next` gives the first that matches, past or to come. */
export async function recordEvents(client: Client) {
  const events: BackendEvent[] = [];
  let wake = () => {};
  await client.subscribe((event) => {
    events.push(event);
    wake();
  });
  async function next(type: string, matches = (event) => event !== undefined) {
    for (;;) {
      const found = events.find((event) => event.type === type && matches(event));
      if (found) return found;
      await new Promise<void>((resolve) => (wake = resolve));
    }
  }
  return { events, next };
}
