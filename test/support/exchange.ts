import { createHmac } from 'node:crypto';
import { readEndpoint } from '../../src/host/ipc/endpoint';
import { homeAt } from '../../src/host/state-directory';
import { Raw } from './raw';

/** Stands in a recording for the one value that a client must work out each time. */
export const PROOF = '0'.repeat(64);

export interface Step {
  /** What the step is, and the id of the request that ends it. */
  method: string;
  id: number;
  /** The client's bytes, one to a character. */
  sent: string;
  /** The backend's response, and the data that came with it. */
  response?: { result?: unknown; error?: unknown };
  data?: string;
}

/** What differs from run to run or from machine to machine, and what a recording has instead. */
const NEUTRAL = {
  id: 'bcdfghjkmn',
  pane: 'bcdfghjkmn',
  pid: 1,
  keeperPid: 2,
  socket: '/run/backend.sock',
  build: { version: '0.0.0', id: '0.0.0-recorded', builtAt: 1 },
  proof: PROOF,
  challenge: 'challenge',
  foreground: 'cat',
  ...{ createdAt: 1, endedAt: 1, startedAt: 1, lastOutputAt: 1, at: 1, clock: 1, message: 'text' },
};

function neutral(value: unknown) {
  return JSON.parse(JSON.stringify(value), (key, found) =>
    found !== null && Object.hasOwn(NEUTRAL, key) && typeof found === typeof NEUTRAL[key]
      ? NEUTRAL[key]
      : found,
  );
}

/** Spelt out here, so that a change to the product's own would be noticed. */
export function proofOf(secret: string, role: string, challenge: string) {
  return createHmac('sha256', secret).update(`${role}:${challenge}`).digest('hex');
}

/** Sends the steps' bytes to a running backend, and gives all that it said. */
export async function play(home: string, steps: Step[]) {
  const raw = new Raw(home);
  const { secret } = readEndpoint(homeAt(home));
  const bodies = (kind: number, from = 0) =>
    raw.frames.slice(from).flatMap((frame) => (frame.kind === kind ? [frame.body] : []));
  const answered: Step[] = [];
  let challenge = '';
  for (const { method, id, sent } of steps) {
    const from = raw.frames.length;
    raw.socket.write(sent.replace(PROOF, proofOf(secret, 'client', challenge)), 'latin1');
    const { result, error } = await raw.until(() => raw.messages.find((each) => each.id === id));
    challenge ||= result.challenge;
    const data = String(Buffer.concat(bodies(2, from)));
    answered.push({
      method,
      id,
      sent,
      response: neutral({ result, error }),
      ...(data && { data }),
    });
  }
  raw.socket.destroy();
  const events = raw.messages
    .filter(({ method }) => method === 'event')
    .map(({ params }) => params);
  return {
    steps: answered,
    output: String(Buffer.concat(bodies(3))),
    notices: bodies(4).map((body) => JSON.parse(String(body))),
    // The rest come from a timer, so their number and place are a matter of chance.
    events: events.map(({ type }) => type).filter((type) => !/^(changed|attention)$/.test(type)),
  };
}
