export interface ProcessEntry {
  parent: number;
  /** The foreground process group of its terminal. It is not positive if there is none. */
  foregroundGroup: number;
  /** When it started, in a form that no other process with its pid shares. */
  started: string;
}

/** What a Unix system tells about its processes. A zombie counts as gone. */
export interface ProcessTable {
  /** Whether a lookup is only a read from the kernel, and starts no process. */
  readonly cheap: boolean;
  entry(pid: number): ProcessEntry | undefined;
  /** Only where it is cheap. */
  directory(pid: number): string | undefined;
  /** Only where it is not. */
  readonly lookUpDirectory?: (pid: number) => Promise<string | undefined>;
  groupIsAlive(group: number): boolean;
}
