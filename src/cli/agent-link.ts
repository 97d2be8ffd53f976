import { lstatSync, readlinkSync } from 'node:fs';
import { basename } from 'node:path';
import type { ProgramOptions } from '../client';

/**
 * Options that give a pane a symlink in place of this process's ssh-agent socket. A forwarded agent
 * dies with its connection, and the backend points the link at that of whoever drives the pane.
 */
export function agentLink(): Pick<ProgramOptions, 'env' | 'links'> {
  const socket = agentSocket();
  return socket ? { env: { SSH_AUTH_SOCK: socket }, links: { SSH_AUTH_SOCK: socket } } : {};
}

/** Inside a pane the variable names that pane's link, which goes when that pane does. */
function agentSocket(): string | undefined {
  const { SSH_AUTH_SOCK: path, EVERPANE_PANE: pane } = process.env;
  if (!path || !pane || !basename(path).startsWith(`${pane}-`)) return path;
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()
    ? readlinkSync(path)
    : undefined;
}
