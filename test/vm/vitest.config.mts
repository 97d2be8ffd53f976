import { defineConfig } from 'vitest/config';

/** An emulated processor is some twenty times slower than a real one. */
const MINUTES = 60_000;

export default defineConfig({
  test: {
    include: ['test/vm/*.test.ts'],
    testTimeout: 40 * MINUTES,
    hookTimeout: 15 * MINUTES,
    expect: { poll: { timeout: 3 * MINUTES, interval: 1000 } },
    reporters: 'verbose',
  },
});
