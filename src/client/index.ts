/** The client library. The package exports it, and the extension's `activate` returns it. */

export { type ConnectOptions, connect } from './connection/connect';
export { type RestartOptions, restartBackend } from './connection/restart-backend';
export { diagnose, formatDiagnostics } from './diagnostics';
export { type InstallOptions, type Installation, installCommand } from './install-command';
export { refreshCommand } from '../host/runtime/install';
export { type ErrorCode, EverpaneError } from '../protocol/errors';
export { LIMITS } from '../protocol/limits';

export type { Attachment, AttachmentItem, PaneAttachOptions } from './attachment';
export type { Client, SpawnOptions } from './client';
export type { Cancellable } from './connection/connection';
export type { Diagnostics, Finding } from './diagnostics/types';
export type { EnvironmentOverlay } from '../host/environment';
export type { FollowOptions, OutputListener, WaitForOptions } from './text/watch';
export type { CommandOutput, CommandsOptions, JournalOptions } from './text/journal';
export type { Lines, ReadOptions } from './text/reading';
export type { Pane, SignalOptions } from './pane';
export type { ProgramOptions } from './program';
export type { CommandResult, RunOptions, SendOptions } from './input';
export type { SearchHit, SearchOptions } from './text/search';
export type { AttachOptions, AttachmentUpdate, SessionVariables } from '../protocol/attachment';
export type { BackendEvent, PaneEvent, Warning } from '../protocol/events';
export type { BackendInfo } from '../protocol/handshake';
export type { BackendStatus, JournalCommand, Revival } from '../protocol/methods';
export type {
  Activity,
  Attention,
  ExitStatus,
  Interruption,
  PaneInfo,
  ProgramStatus,
  Progress,
  RunningAgent,
} from '../protocol/pane';
export type { StatusWord } from '../protocol/status';
export type { Settings, SettingsChanges } from '../protocol/settings';
export type { Appearance, HistoryLimits, Size } from '../protocol/terminal';
