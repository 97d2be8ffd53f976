import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isNewer } from '../../protocol/handshake';
import { systemdPeril } from '../../protocol/systemd';
import type { Check, Finding } from './types';

const RESTART =
  'run "everpane shutdown --force". That ends the programs, and their panes can be revived.';

export const checkBackend: Check = ({ backend, home }) => {
  const subject = 'backend';
  if (backend.kind === 'none') {
    return [{ subject, level: 'ok', message: 'None is running. One starts when it is needed.' }];
  }
  const { pid, socket } = backend.endpoint;
  if (backend.kind === 'answering') {
    const { build, livePanes, finishedPanes } = backend.status;
    const message = `Version ${build.version}, pid ${pid}. Panes: ${livePanes} running, ${finishedPanes} finished.`;
    return [{ subject, level: 'ok', message }];
  }
  const problem = (message: string, remedy: string): Finding[] => [
    { subject, level: 'problem', message, remedy },
  ];
  const lastResort =
    `As a last resort, end process ${pid}: ` +
    'its programs end with it, and their panes can be revived.';
  if (backend.kind === 'refusing') {
    return problem(
      `Cannot use ${socket}: ${backend.cause}`,
      `Close the Everpane clients that you do not need, and look at ${home.log}. ${lastResort}`,
    );
  }
  return backend.suspended
    ? problem(
        `It has been suspended (pid ${pid}). Its panes are intact.`,
        `Run "kill -CONT ${pid}".`,
      )
    : problem(
        `It is running (pid ${pid}), but does not answer on ${socket}.`,
        `The machine may be very busy, so try again, and look at ${home.log}. ${lastResort}`,
      );
};

export const checkVersion: Check = ({ backend, build, home }) => {
  if (backend.kind !== 'answering') return [];
  const theirs = backend.status.build;
  const warning = { subject: 'version', level: 'warning', needsRestart: true } as const;
  if (!existsSync(join(home.runtimes, theirs.id))) {
    const message = `The backend's own files in ${home.runtimes} have been deleted.`;
    return [{ ...warning, message, remedy: `If new panes fail to open, ${RESTART}` }];
  }
  if (!isNewer(build, theirs)) return [];
  const message = `The backend (${theirs.id}) is older than this client (${build.id}).`;
  const remedy = `It is replaced once no pane is running. To replace it now, ${RESTART}`;
  return [{ ...warning, message, remedy }];
};

/** What the backend itself warns of. The subject is the kind of warning, without the pane's id. */
export const checkWarnings: Check = ({ backend }) =>
  (backend.kind === 'answering' ? backend.status.warnings : []).map(({ key, message }) => ({
    subject: key.replace(/:.*/s, ''),
    level: 'warning',
    message,
  }));

/** A running backend warns for itself. This foretells it for one that would start from here. */
export const checkSystemd: Check = ({ backend }) => {
  const peril = backend.kind === 'none' ? systemdPeril() : undefined;
  if (!peril || peril.escapeHelps) return [];
  return [{ subject: 'systemd', level: 'warning', message: peril.message }];
};
