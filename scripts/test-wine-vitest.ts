import { test as nodeTest } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';

/* What the portable tests import as `vitest` under Wine: its assertions, on Node's own runner. */

// The path is the bundle's, in .cache/wine.
export { expect } from '../../node_modules/vitest/dist/index.js';

const TIMEOUT_MS = 45_000;

type Context = Record<string, unknown>;
type Fixture = (context: Context, use: (value: unknown) => Promise<void>) => Promise<void>;
type Body = (context: Context) => unknown;

/** As in Vitest, a function needs the fixtures that its first parameter names. */
function needs(user: Body | Fixture, name: string): boolean {
  return new RegExp(`^[^(]*\\(\\s*\\{[^}]*\\b${name}\\b`).test(String(user));
}

async function runWith(fixtures: [string, Fixture][], context: Context, body: Body): Promise<void> {
  const [first, ...rest] = fixtures;
  if (!first) return void (await body(context));
  const [name, fixture] = first;
  let outcome: Promise<void> | undefined;
  // A fixture tidies up whether or not the test passes.
  await fixture(context, (value) => {
    outcome = runWith(rest, { ...context, [name]: value }, body);
    return outcome.catch(() => {});
  });
  return outcome;
}

function testWith(fixtures: Record<string, Fixture>) {
  const declare = (name: string, body: Body): void => {
    const needed: [string, Fixture][] = [];
    for (const entry of Object.entries(fixtures).reverse()) {
      const users = [body, ...needed.map(([, fixture]) => fixture)];
      if (users.some((user) => needs(user, entry[0]))) needed.unshift(entry);
    }
    void nodeTest(name, { timeout: TIMEOUT_MS }, () => runWith(needed, {}, body));
  };
  const extend = (more: Record<string, Fixture>) => testWith({ ...fixtures, ...more });
  return Object.assign(declare, { extend });
}

export const test = testWith({});

export const vi = {
  async waitFor(check: () => unknown, { timeout = 1000, interval = 50 } = {}): Promise<unknown> {
    for (const deadline = Date.now() + timeout; ; await delay(interval)) {
      try {
        return await check();
      } catch (error) {
        if (Date.now() >= deadline) throw error;
      }
    }
  },
};
