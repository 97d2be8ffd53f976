import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import * as vscode from 'vscode';
import { Owner, until } from '../disposables';

const KEY = 'hasOtherTerminals';

/** The editor asks for it before our tabs exist, but makes it only once it has found its profiles. */
const ARRIVAL_MS = 6000;

/** How long before its extension host a window may have started a shell. */
const HEAD_START_SECONDS = 15;

function isOthers({ creationOptions: options, exitStatus }: vscode.Terminal): boolean {
  return !('pty' in options) && !options.hideFromUser && !exitStatus;
}

/**
 * The built-in terminal that the editor opens at start-up if the panel is open and still empty. It
 * is known by there having been no such terminal before, and by its shell being new and untouched.
 */
export class Filler extends Owner {
  private readonly hadOthers: boolean;

  constructor(private readonly state: vscode.Memento) {
    super();
    this.hadOthers = state.get(KEY, true);
    this.own(vscode.window.onDidOpenTerminal(() => this.remember()));
    this.own(
      vscode.window.onDidCloseTerminal(({ exitStatus }) => {
        if (exitStatus?.reason !== vscode.TerminalExitReason.Shutdown) this.remember();
      }),
    );
  }

  /** Closes it if it is there or comes soon, and says whether it did. */
  async remove(panelIsOpen: () => boolean): Promise<boolean> {
    if (this.hadOthers) return false;
    const others = (): vscode.Terminal[] => vscode.window.terminals.filter(isOthers);
    if (others().length === 0) {
      const soon = AbortSignal.timeout(ARRIVAL_MS);
      await until(() => others().length > 0, [vscode.window.onDidOpenTerminal], soon).catch(
        () => {},
      );
      if (!panelIsOpen()) return false;
    }
    const [filler, ...more] = others();
    if (!filler || more.length > 0 || filler.creationOptions.name) return false;
    if (!(await isNew(await filler.processId)) || filler.state.isInteractedWith) return false;
    filler.dispose();
    return true;
  }

  private remember(): void {
    void this.state.update(KEY, vscode.window.terminals.some(isOthers));
  }
}

/** What is remembered can be stale after a crash, so a shell whose age cannot be told is left alone. */
async function isNew(pid: number | undefined): Promise<boolean> {
  const { stdout } = await promisify(execFile)('ps', ['-o', 'etime=', '-p', String(pid)]).catch(
    () => ({ stdout: '' }),
  );
  const [, minutes, seconds] = /^\s*(\d+):(\d+)\s*$/.exec(stdout) ?? [];
  return Number(minutes) * 60 + Number(seconds) <= process.uptime() + HEAD_START_SECONDS;
}
