import { createRequire } from 'node:module';
import { join } from 'node:path';
import { beforeEach, describe } from 'vitest';
import { RELEASES, releaseFolder, whyUnavailable } from '../../scripts/releases';

export { releaseFolder };

/** A release's `dist` folder, for `instance.cli(args, { dist })` and `libraryIn`. */
export function releaseDist(version: string) {
  return join(releaseFolder(version), 'dist');
}

/** The library of any build. It starts that build's backend if there is none. */
export function libraryIn(dist: string): typeof import('everpane') {
  return createRequire(__filename)(join(dist, 'client.js'));
}

/** Declares tests that use one release. They are skipped, with the reason, in a clone that lacks it. */
export function describeRelease(version: string, body: (version: string) => void) {
  describe(`release ${version}`, () => {
    beforeEach(({ skip }) => {
      const reason = whyUnavailable(version);
      if (reason) skip(reason);
    });
    body(version);
  });
}

export function describeEachRelease(body: (version: string) => void) {
  for (const version of Object.keys(RELEASES)) describeRelease(version, body);
}
