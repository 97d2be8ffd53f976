/** A later backend may add codes, so treat one that is not listed here as a general failure. */
export type ErrorCode =
  | 'InvalidArgument'
  | 'LimitExceeded'
  | 'Unsupported'
  | 'Cancelled'
  | 'ProgramNotFound'
  | 'DirectoryNotFound'
  | 'SpawnFailed'
  | 'PaneNotFound'
  | 'AmbiguousName'
  | 'NameTaken'
  | 'PaneFinished'
  | 'PaneClosed'
  | 'PaneRunning'
  | 'PaneBusy'
  | 'PaneShown'
  | 'NoShellMarks'
  | 'LeaseHeld'
  | 'InputDenied'
  | 'InputStalled'
  | 'NoTarget'
  | 'ScreenMismatch'
  | 'TextIgnored'
  | 'CommandNotFound'
  | 'SlowPattern'
  | 'StorageFailed'
  | 'OutcomeUnknown'
  | 'UnsafeHome'
  | 'BackendNotRunning'
  | 'BackendUnavailable'
  | 'Disconnected'
  | 'Internal';

/** Every failure that Everpane reports, on either side of the socket. */
export class EverpaneError extends Error {
  override readonly name = 'EverpaneError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    /** For a failed write: how many of its bytes reached the program. 0 for a command that was never run. */
    readonly accepted?: number,
  ) {
    super(message);
  }
}

export function cancelled(): EverpaneError {
  return new EverpaneError('Cancelled', 'The call was cancelled.');
}

export function outcomeUnknown(): EverpaneError {
  return new EverpaneError(
    'OutcomeUnknown',
    'The connection broke, and nothing says whether this had taken effect, so it was not sent again.',
  );
}

export function paneClosed(): EverpaneError {
  return new EverpaneError('PaneClosed', 'The pane has been closed.');
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of an Everpane or a system error, such as `PaneNotFound` or `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return typeof error === 'object' && error !== null && 'code' in error
    ? String(error.code)
    : undefined;
}
