import { opendirSync } from 'node:fs';
import { join } from 'node:path';
import { isLaunchdJob } from '../../host/launchd';
import { SYSTEM } from '../../host/system';
import { homeFolder } from '../../host/user';
import { codeOf } from '../../protocol/errors';
import { enclosingPane } from '../program';
import { STOP } from './backend-checks';
import type { Check } from './types';

/** macOS lets a process outlive a logout, but takes the login's services from it for good. */
export const checkLogin: Check = ({ backend }) => {
  if (backend.kind !== 'answering' || !backend.status.loginEnded) return [];
  return [
    {
      subject: 'login',
      level: 'problem',
      message:
        'The backend is left from an earlier login, so programs in its panes cannot reach the ' +
        'keychain or the clipboard, or look up users and hosts.',
      remedy: `Restart it with ${STOP}`,
      needsRestart: true,
    },
  ];
};

/**
 * macOS judges a pane's programs by the job that launchd started, which is the editor's helper for
 * extensions. Only the editor's main executable is entitled to ask for these three things.
 */
export const checkEntitlements: Check = async ({ backend }) => {
  if (backend.kind === 'none' || !(await isLaunchdJob(backend.endpoint.pid))) return [];
  return [
    {
      subject: 'permissions',
      level: 'warning',
      message:
        'Panes run under launchd, so that they outlive the editor. There macOS refuses their programs ' +
        'the microphone, the camera and the control of other applications (osascript), without asking.',
      remedy:
        'Run such a program in a built-in terminal. Access to folders and to the local network can ' +
        'be granted under Privacy & Security, to the helper and not to the editor.',
    },
  ];
};

/**
 * macOS grants files and the local network to the application that started a process, and can lose
 * track of that once an update has replaced it (https://github.com/stablyai/orca/issues/20007).
 * Only a process in a pane can find out, by being refused.
 */
export const checkPermissions: Check = ({ backend, home }) => {
  if (!SYSTEM.grantsFilesByApplication || backend.kind !== 'answering' || !enclosingPane(home))
    return [];
  const refused = ['.', join(homeFolder() ?? '/', 'Documents')].find(isRefusedByPrivacyRules);
  if (!refused) return [];
  return [
    {
      subject: 'permissions',
      level: 'problem',
      message: `macOS does not let this pane read ${refused === '.' ? 'its directory' : refused}.`,
      remedy:
        'Allow it under Privacy & Security, Files & Folders. If it is allowed there, or stopped ' +
        `working after an update of the editor, as the local network can too, run ${STOP}`,
      needsRestart: true,
    },
  ];
};

/** A file's own mode gives EACCES. The privacy rules give EPERM. */
function isRefusedByPrivacyRules(directory: string): boolean {
  try {
    opendirSync(directory).closeSync();
    return false;
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}
