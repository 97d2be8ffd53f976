import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

/** Outside the unit layer, `everpane` is the built library, as a user's program would get it. */
const resolve = { alias: { everpane: fileURLToPath(new URL('dist/client.js', import.meta.url)) } };
const server = { deps: { external: [/dist[\\/]client\.js$/], inline: [/jsonc-parser/] } };

/** No test may depend on this machine's systemd, or ask anything of it. */
const withNetwork = { EVERPANE_SYSTEM_ROOT: '/nonexistent' };

/** With extra certificates, Node takes three times as long to start, and tests start it thousands of times. */
const env = { ...withNetwork, NODE_EXTRA_CA_CERTS: '' };

/** Builds the releases once, so that no test spends its time limit on that. */
const globalSetup = ['test/support/build-releases.ts'];

/** These mostly wait for other processes and for their timers, so more workers than cores pay. */
const together = { maxWorkers: 3, sequence: { groupOrder: 0 } };

function layer(name: string, timeout: number, options = {}) {
  return {
    resolve,
    test: {
      name,
      include: [`test/${name}/**/*.test.ts`],
      testTimeout: timeout,
      hookTimeout: timeout,
      expect: { poll: { timeout: 30_000 } },
      env,
      server,
      ...options,
    },
  };
}

export default defineConfig({
  test: {
    projects: [
      layer('unit', 120_000, together),
      layer('backend', 60_000, together),
      layer('release', 120_000, { ...together, globalSetup }),
      // For a git URL, npm installs every development dependency before it builds.
      layer('install', 600_000, { env: withNetwork, sequence: { groupOrder: 4 } }),
      layer('editor', 180_000, {
        // One worker runs every file and keeps its modules, so that the files can share an editor.
        fileParallelism: false,
        isolate: false,
        globalSetup,
        expect: { poll: { timeout: 30_000, interval: 100 } },
        sequence: { groupOrder: 2 },
      }),
    ],
  },
});
