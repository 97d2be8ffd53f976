import type { Endpoint } from '../../host/ipc/endpoint';
import type { Build } from '../../protocol/handshake';
import type { Home } from '../../host/state-directory';
import type { BackendStatus } from '../../protocol/methods';

/** One thing that a check has found. Its texts can quote a path, so show them as plain text. */
export interface Finding {
  /** What it is about, such as `backend` or `disk`. A later release may add subjects. */
  subject: string;
  /** With a `problem`, something does not work now. With a `warning`, something is at risk. */
  level: 'ok' | 'warning' | 'problem';
  message: string;
  /** How to mend it, unless the message says so. */
  remedy?: string;
  /** Stopping the backend, which ends its programs, is the remedy or a part of it. */
  needsRestart?: boolean;
}

export interface Diagnostics {
  /** This client's version, and what it runs on. */
  version: string;
  system: string;
  /** The paths of the state directory and of the backend's log. */
  home: string;
  log: string;
  findings: Finding[];
}

/** @internal */
export type BackendState =
  | { kind: 'none' }
  | { kind: 'answering'; endpoint: Endpoint; status: BackendStatus }
  /** Its process is there, but is busy or without its socket, or the process with the pid `suspended` is stopped. */
  | { kind: 'silent'; endpoint: Endpoint; suspended: number | undefined }
  | { kind: 'refusing'; endpoint: Endpoint; cause: string };

/**
 * What every check is given.
 * @internal
 */
export interface Evidence {
  home: Home;
  build: Build;
  backend: BackendState;
}

/**
 * Gives nothing if it does not apply. It must start no backend, and change nothing.
 * @internal
 */
export type Check = (evidence: Evidence) => Finding[] | Promise<Finding[]>;
