import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';

/* How each end of a socket shows that it can read the secret in the state directory. It is frozen. */

export function randomToken(): string {
  return randomBytes(32).toString('hex');
}

/** The role is signed too, so that one end's proof cannot be played back as the other's. */
export function prove(
  secret: string,
  role: 'client' | 'backend' | 'keeper',
  challenge: string,
): string {
  return createHmac('sha256', secret).update(`${role}:${challenge}`).digest('hex');
}

export function sameProof(given: string, expected: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(expected)];
  return a.length === b.length && timingSafeEqual(a, b);
}
