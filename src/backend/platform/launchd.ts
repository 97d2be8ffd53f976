import { execFile } from 'node:child_process';

/** It answers at once, so this only bounds a system that is stuck. */
const TIMEOUT_MS = 3000;

/**
 * On macOS a process reaches the keychain, the clipboard and the look-up of users and hosts through
 * the launchd of its login. After a logout it and all its new children have none of them.
 */
export function launchdIsOutOfReach(): Promise<boolean> {
  const options = { env: { PATH: `${process.env.PATH}:/bin` }, timeout: TIMEOUT_MS };
  return new Promise((resolve) => {
    // Where there is no such program, the error's code is a name and not a status.
    execFile('launchctl', ['managername'], options, (error, stdout, stderr) =>
      resolve(typeof error?.code === 'number' || /^Could not/m.test(stdout + stderr)),
    );
  });
}
