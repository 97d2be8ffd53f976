import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import type { PaneInfo } from '../../client';
import type { Backend } from '../backend-mirror';
import { logError } from '../notices';
import type { Launcher } from '../shell/launcher';
import { PaneTerminal } from '../terminal/pane-terminal';
import { Naming } from './naming';
import { FOLDERLESS, type Notes, type Place, currentWorkspace, placeKey } from './notes';
import { afterShell, spawnShell } from './shell-source';

export interface TabServices {
  backend: Backend;
  launcher: Launcher;
}

/** A pane to make. The directory is worked out as late as it can be. */
export interface NewShell {
  cwd(): string | Promise<string>;
  name: string | undefined;
}

export interface TabOptions {
  /** An existing pane's id, or a new shell. */
  pane: string | NewShell;
  label: string;
  notes: Notes;
  place: Place;
  restored?: boolean;
}

/** One pane's terminal in this window. */
export class Tab {
  private readonly naming: Naming;
  private savedPlace: string;

  readonly pty: PaneTerminal;
  readonly notes: Notes & { nonce: string };
  readonly options: vscode.ExtensionTerminalOptions;
  place: Place;
  /** Set when the editor has made it, which for the contributed profile is a moment later. */
  terminal: vscode.Terminal | undefined;
  /** Someone opened or showed this tab on purpose, as against its being restored. */
  wasAskedFor: boolean;
  /** The editor has announced the terminal. */
  isOpen = false;
  /** The tab was open while the pane ran, so its exit is news here. */
  sawRunning: boolean;

  constructor(
    private readonly services: TabServices,
    { pane, label, notes, place, restored }: TabOptions,
  ) {
    const { backend, launcher } = services;
    this.notes = { ...notes, nonce: notes.nonce ?? randomUUID() };
    this.place = place;
    // Restoring changes nothing, so it writes nothing.
    this.savedPlace = restored ? JSON.stringify(place) : '';
    this.wasAskedFor = !restored;
    this.sawRunning = typeof pane !== 'string';
    this.pty = new PaneTerminal(backend, {
      pane:
        typeof pane === 'string'
          ? pane
          : async (size) =>
              spawnShell(services, this, { cwd: await pane.cwd(), name: pane.name, size }),
      ended: (end) => afterShell(services, this, end),
      attach: { exclusive: currentWorkspace() === FOLDERLESS },
      links: launcher.environment,
      restored,
    });
    this.naming = new Naming(
      () => this.terminal,
      this.pty,
      (name) => this.update({ name }),
      label,
    );
    this.options = {
      name: label,
      pty: this.pty,
      iconPath: notes.icon ? new vscode.ThemeIcon(notes.icon) : undefined,
      color: notes.color ? new vscode.ThemeColor(notes.color) : undefined,
      shellIntegrationNonce: this.nonce,
      isTransient: true,
      // The editor ignores this, but extensions that type into each new terminal skip such a one.
      ...(typeof pane === 'string' && { hideFromUser: true }),
    };
  }

  get nonce(): string {
    return this.notes.nonce;
  }

  get pane(): PaneInfo | undefined {
    return this.services.backend.panes.get(this.pty.paneId ?? '');
  }

  /** Brings the name and the stored place up to date. */
  sync(): void {
    const { pane } = this;
    if (!pane) return;
    this.sawRunning ||= pane.state === 'running';
    this.naming.sync(pane);
    const place = JSON.stringify(this.place);
    if (place === this.savedPlace || !this.services.backend.current) return;
    this.savedPlace = place;
    void this.update({ meta: { [placeKey()]: this.place } });
  }

  private async update(changes: {
    name?: string | null;
    meta?: Record<string, unknown>;
  }): Promise<void> {
    await this.services.backend.current?.pane(this.pty.paneId!).update(changes).catch(logError);
  }
}
