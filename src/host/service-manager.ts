import { release } from 'node:os';
import { needsLaunchd, throughLaunchd } from './launchd';
import type { Command } from './processes/command';
import type { Home } from './state-directory';
import { logoutRisk } from './systemd/logout-risk';
import { SURVIVE_MEMORY_KILLS, inOwnScope } from './systemd/scope';

/** Gives a command that has the system's service manager run this one. */
export type ManagedStart = (command: Command, home: Home) => Command;

/**
 * The ways to keep a process from ending with the editor or the login that starts it, the best first.
 * There are none where detaching is enough.
 */
export function managedStarts(): ManagedStart[] {
  if (needsLaunchd(process.platform, release(), process.env)) return [throughLaunchd];
  if (!logoutRisk()?.ownScopeHelps) return [];
  return [(command) => inOwnScope(command, SURVIVE_MEMORY_KILLS), (command) => inOwnScope(command)];
}
