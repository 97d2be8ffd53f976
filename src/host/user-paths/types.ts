export interface ProgramLookup {
  program: string;
  cwd: string;
  env: Record<string, string>;
}

/** A directory in which a program can start, by its path without symlinks, or why it is not one. */
export type DirectoryState =
  { kind: 'usable'; realPath: string } | { kind: 'missing' | 'denied' | 'notDirectory' | 'silent' };

/** How one kind of system looks at paths without blocking. */
export interface PathInspector {
  directory(path: string): Promise<DirectoryState>;
  program(lookup: ProgramLookup): Promise<string>;
}

/** How long a directory or a program has to answer. An automounter can take seconds. */
export const PATH_TIMEOUT_MS = 5000;

/** How long each entry of PATH has, before the search goes on without it. */
export const PATH_ENTRY_TIMEOUT_MS = 2000;

export const NO_ANSWER = 'does not answer, as when a network mount has died';
