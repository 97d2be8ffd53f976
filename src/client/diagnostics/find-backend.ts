import { spawnSync } from 'node:child_process';
import { type Endpoint, readEndpoint } from '../../protocol/endpoint';
import { codeOf, messageOf } from '../../protocol/errors';
import type { Home } from '../../protocol/home';
import { connect } from '../connect';
import type { BackendState } from './types';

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
    const code = codeOf(error);
    if (code !== 'Cancelled' && code !== 'BackendNotRunning') {
      return { kind: 'refusing', endpoint, cause: messageOf(error) };
    }
    const state = processState(endpoint);
    if (code === 'BackendNotRunning' && !state) return { kind: 'none' };
    return { kind: 'silent', endpoint, suspended: /^t/i.test(state ?? '') };
  }
}

/** The state that `ps` gives, unless the pid has gone to another program, as after a reboot. */
function processState({ pid, build }: Endpoint): string | undefined {
  if (process.platform === 'win32') return undefined;
  const { stdout, status } = spawnSync('ps', ['-ww', '-o', 'stat=,args=', '-p', String(pid)]);
  const line = status === 0 ? stdout.toString().trim() : '';
  return line.includes(`${build.id}/backend.js`) ? line.split(' ')[0] : undefined;
}
