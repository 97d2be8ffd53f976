import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import * as v from 'valibot';

/*
 * The handshake is frozen: the first release's backend must be able to greet every later client.
 * Each end proves that it can read the secret in the state directory before it says anything else.
 */

export const PROTOCOL_VERSION = 1;

/** What this backend can do. A later release adds a name for each new method or option. */
export const CAPABILITIES = ['core'];

export const buildSchema = v.object({
  version: v.string(),
  /** The version and a hash of the build's files. It names the runtime copy. */
  id: v.string(),
  builtAt: v.number(),
});
export type Build = v.InferOutput<typeof buildSchema>;

export interface BackendInfo {
  protocol: number;
  capabilities: string[];
  build: Build;
  pid: number;
  socket: string;
}

export function isNewer(a: Build, b: Build): boolean {
  const order = a.version.localeCompare(b.version, 'en', { numeric: true });
  return order > 0 || (order === 0 && a.id !== b.id && a.builtAt > b.builtAt);
}

export function randomToken(): string {
  return randomBytes(32).toString('hex');
}

/** The role is signed too, so that one end's proof cannot be played back as the other's. */
export function prove(secret: string, role: 'client' | 'backend', challenge: string): string {
  return createHmac('sha256', secret).update(`${role}:${challenge}`).digest('hex');
}

export function sameProof(given: string, expected: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(expected)];
  return a.length === b.length && timingSafeEqual(a, b);
}
