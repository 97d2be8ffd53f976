import type { Home } from '../state-directory';
import { holdIdentity } from './identity';

/**
 * Each of these would end the process, and SIGUSR1 would make Node open a debugger's port. The end
 * of a login sends SIGHUP, and that is exactly what panes are meant to outlive.
 */
const STRAY_SIGNALS = [
  'SIGHUP',
  'SIGUSR1',
  'SIGUSR2',
  'SIGALRM',
  'SIGVTALRM',
  'SIGIO',
  'SIGXFSZ',
  'SIGXCPU',
  'SIGQUIT',
  'SIGPWR',
  'SIGSTKFLT',
  // V8's profiler needs this one.
  ...(process.execArgv.some((flag) => /^--(inspect|cpu-prof)/.test(flag)) ? [] : ['SIGPROF']),
];

/** Sets up a process that must last: `pkill node` misses it, and only SIGTERM and SIGINT stop it. */
export function becomeDaemon(name: string, home: Home, stop: () => void): void {
  process.title = `${name} ${home.root}`;
  for (const signal of process.platform === 'win32' ? ['SIGHUP'] : STRAY_SIGNALS)
    process.on(signal, () => {});
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, stop);
  holdIdentity(home);
}
