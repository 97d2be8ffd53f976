import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readCrashes } from '../../host/crash-history';
import { isNewer } from '../../protocol/handshake';
import type { BackendState, Check, Finding } from './types';
import { readEndpoint } from '../../host/ipc/endpoint';
import { codeOf, messageOf } from '../../protocol/errors';
import type { Home } from '../../host/state-directory';
import { processTable } from '../../host/processes/table';
import { connect } from '../connection/connect';

export const STOP =
  '"everpane shutdown --force". That ends the programs, and their panes can be revived.';

const RESTART = 'run "everpane restart-backend". The programs keep running.';

/** Older crashes say little about the backend of today. */
const CRASHES_SHOWN_MS = 30 * 24 * 60 * 60 * 1000;

export const checkBackend: Check = ({ backend, home }) => {
  const subject = 'backend';
  if (backend.kind === 'none') {
    return [{ subject, level: 'ok', message: 'None is running. One starts when it is needed.' }];
  }
  const { socket, backendPid: pid = backend.endpoint.pid } = backend.endpoint;
  if (backend.kind === 'answering') {
    const { build, livePanes, finishedPanes } = backend.status;
    const message = `Version ${build.version}, pid ${pid}. Panes: ${livePanes} running, ${finishedPanes} finished.`;
    return [{ subject, level: 'ok', message }];
  }
  const problem = (message: string, remedy: string): Finding[] => [
    { subject, level: 'problem', message, remedy },
  ];
  const lastResort = backend.endpoint.keeperSocket
    ? `If that does not help, ${RESTART}`
    : `As a last resort, end process ${pid}: its programs end with it, and their panes can be revived.`;
  if (backend.kind === 'refusing') {
    return problem(
      `Cannot use ${socket}: ${backend.cause}`,
      `Close the Everpane clients that you do not need, and look at ${home.log}. ${lastResort}`,
    );
  }
  return backend.suspended
    ? problem(
        `It has been suspended (pid ${backend.suspended}). Its panes are intact.`,
        `Run "kill -CONT ${backend.suspended}".`,
      )
    : problem(
        `It is running (pid ${pid}), but does not answer on ${socket}.`,
        `The machine may be very busy, so try again, and look at ${home.log}. ${lastResort}`,
      );
};

export const checkVersion: Check = ({ backend, build, home }) => {
  if (backend.kind !== 'answering') return [];
  const { build: theirs, keeperPid, livePanes } = backend.status;
  const warning = { subject: 'version', level: 'warning' } as const;
  if (keeperPid === undefined) {
    const message =
      `The backend is of version ${theirs.version}, which has no keeper, so its ${livePanes} running ` +
      `${livePanes === 1 ? 'pane is' : 'panes are'} not yet protected: a crash of it would end the programs.`;
    const remedy = `It is replaced once no pane is running. To replace it now, run ${STOP}`;
    return [{ ...warning, message, remedy, needsRestart: true }];
  }
  if (!existsSync(join(home.runtimes, theirs.id))) {
    const message = `The backend's own files in ${home.runtimes} have been deleted.`;
    return [{ ...warning, message, remedy: `To put them back, ${RESTART}` }];
  }
  if (!isNewer(build, theirs)) return [];
  const message = `The backend (${theirs.id}) is older than this client (${build.id}).`;
  return [{ ...warning, message, remedy: `To replace it now, ${RESTART}` }];
};

export const checkCrashes: Check = ({ home }) => {
  const crashes = readCrashes(home).filter(({ at }) => Date.now() - at < CRASHES_SHOWN_MS);
  return crashes.map(({ at, cause }, index) => ({
    subject: 'crash',
    level: 'warning',
    // Swedish writes a local time as ISO does.
    message: `${new Date(at).toLocaleString('sv')}: ${cause}`,
    ...(index === crashes.length - 1 && { remedy: `${home.log} may say more.` }),
  }));
};

/** What the backend itself warns of. The subject is the kind of warning, without the pane's id. */
export const checkWarnings: Check = ({ backend }) =>
  (backend.kind === 'answering' ? backend.status.warnings : []).map(({ key, message }) => ({
    subject: key.replace(/:.*/s, ''),
    level: 'warning',
    message,
  }));

/** A backend that is merely busy answers well within this, and a person is waiting. */
const ANSWER_MS = 3000;

/** Asks the backend how it is, and if it does not say, the system. */
export async function findBackend(home: Home): Promise<BackendState> {
  const endpoint = readEndpoint(home);
  if (!endpoint) return { kind: 'none' };
  const signal = AbortSignal.timeout(ANSWER_MS);
  try {
    const client = await connect({ home: home.root, start: false, signal });
    try {
      return { kind: 'answering', endpoint, status: await client.status({ signal }) };
    } finally {
      client.disconnect();
    }
  } catch (error) {
    if (codeOf(error) === 'BackendNotRunning') return { kind: 'none' };
    if (codeOf(error) !== 'Cancelled')
      return { kind: 'refusing', endpoint, cause: messageOf(error) };
    return {
      kind: 'silent',
      endpoint,
      suspended: [endpoint.pid, endpoint.backendPid].find(
        (pid) => pid && processTable.entry(pid)?.suspended,
      ),
    };
  }
}
