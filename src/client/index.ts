/** The client library. The package exports it, and the extension's `activate` returns it. */

export { type ConnectOptions, connect } from './connect';
export { diagnose, formatDiagnostics } from './diagnostics';
export { type InstallOptions, type Installation, installCommand } from './install-command';
export { refreshCommand } from './runtime';
export { type ErrorCode, EverpaneError } from '../protocol/errors';
export { LIMITS } from '../protocol/limits';

export type { Attachment, AttachmentItem } from './attachment';
export type { Client, SpawnOptions } from './client';
export type { Cancellable } from './connection';
export type { Diagnostics, Finding } from './diagnostics/types';
export type { EnvironmentOverlay } from './environment';
export type { CommandResult, Lines, Pane, SignalOptions } from './pane';
export type { ProgramOptions } from './program';
export type { SearchHit, SearchOptions } from './search';
export type { WaitForOptions } from './wait-for-text';
export type { AttachOptions, AttachmentUpdate } from '../protocol/attachment';
export type { BackendEvent, PaneEvent, Warning } from '../protocol/events';
export type { BackendInfo } from '../protocol/handshake';
export type { BackendStatus, Revival } from '../protocol/methods';
export type { Attention, ExitStatus, PaneInfo, Settings } from '../protocol/pane';
export type { Appearance, HistoryLimits, Size } from '../protocol/terminal';
