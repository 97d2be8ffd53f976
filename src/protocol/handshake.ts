import compareVersions from 'semver/functions/compare';
import validVersion from 'semver/functions/valid';
import * as v from 'valibot';

/*
 * The handshake is frozen: the first release's backend must be able to greet every later client.
 * Each end proves that it can read the secret in the state directory before it says anything else.
 */

export const PROTOCOL_VERSION = 1;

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
  /** The process that holds the programs. A backend of release 0.1 has none, and holds them itself. */
  keeperPid?: number;
  socket: string;
}

/** By semantic version, under which a prerelease comes before its release, and then by build time. */
export function isNewer(a: Build, b: Build): boolean {
  if (a.id === b.id) return false;
  const versionOf = (build: Build): string => validVersion(build.version) ?? '0.0.0';
  const order = compareVersions(versionOf(a), versionOf(b));
  return order > 0 || (order === 0 && a.builtAt > b.builtAt);
}
