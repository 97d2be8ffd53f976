import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/* While a user lingers, their service manager and its scopes go on after they log out. */

/** D-Bus itself gives up after 25 seconds. */
const TOOL = { timeout: 30_000 };

/** Whether this user may turn lingering on for themselves, without a password. */
export async function mayEnableLinger(): Promise<boolean> {
  if (process.getuid?.() === 0) return true;
  const action = ['--action-id', 'org.freedesktop.login1.set-self-linger'];
  return promisify(execFile)('pkcheck', [...action, '--process', String(process.pid)], TOOL).then(
    () => true,
    () => false,
  );
}

export async function enableLinger(): Promise<void> {
  // A process outside any login, such as a service's, has to name its user.
  const args = ['--no-ask-password', 'enable-linger', String(process.getuid?.())];
  await promisify(execFile)('loginctl', args, TOOL);
}
