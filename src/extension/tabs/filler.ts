import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import * as vscode from 'vscode';
import { Owner } from '../disposables';
import { openHiddenTerminal } from '../shell/hidden-terminal';

const KEY = 'hasOtherTerminals';

/** How long before its extension host a window may have started a shell. */
const HEAD_START_SECONDS = 15;

function isOthers({ creationOptions: options }: vscode.Terminal): boolean {
  return !('pty' in options) && !options.hideFromUser;
}

function others(): vscode.Terminal[] {
  return vscode.window.terminals.filter((terminal) => isOthers(terminal) && !terminal.exitStatus);
}

/**
 * The built-in terminal that the editor opens at start-up if the panel is open and still empty.
 * Nothing marks it, so a terminal is taken for it only if no other explanation is left: the window
 * had none before, it was asked for before our tabs were, and its shell is new and untouched.
 */
export class Filler extends Owner {
  private readonly hadOthers: boolean;

  constructor(private readonly state: vscode.Memento) {
    super();
    const stored = state.get<boolean>(KEY);
    this.hadOthers = stored ?? true;
    // Windows on one workspace share the state, so one without such terminals leaves it alone.
    if (stored === undefined || others().length > 0) this.remember();
    this.own(vscode.window.onDidOpenTerminal((terminal) => isOthers(terminal) && this.remember()));
    this.own(
      vscode.window.onDidCloseTerminal((terminal) => {
        const shutdown = terminal.exitStatus?.reason === vscode.TerminalExitReason.Shutdown;
        if (isOthers(terminal) && !shutdown) this.remember();
      }),
    );
  }

  /** Call it as the panel's first tabs are made. Closes the filler, and says whether there was one. */
  async remove(): Promise<boolean> {
    if (this.hadOthers) return false;
    await earlierRequests();
    const [filler, ...more] = others();
    if (!filler || more.length > 0 || filler.creationOptions.name) return false;
    if (!(await isNew(await filler.processId)) || filler.state.isInteractedWith) return false;
    filler.dispose();
    return true;
  }

  private remember(): void {
    void this.state.update(KEY, others().length > 0);
  }
}

/**
 * Waits until every terminal that the editor has been asked for is there. It holds built-in ones
 * back until it has found its profiles, so one more, opened and closed, marks the end of that line.
 */
async function earlierRequests(): Promise<void> {
  const last = openHiddenTerminal('');
  await new Promise<void>((resolve) => {
    const listener = vscode.window.onDidCloseTerminal((terminal) => {
      if (terminal !== last) return;
      listener.dispose();
      resolve();
    });
    last.dispose();
  });
}

/** What is remembered can be stale after a crash, so a shell whose age cannot be told is left alone. */
async function isNew(pid: number | undefined): Promise<boolean> {
  const { stdout } = await promisify(execFile)('ps', ['-o', 'etime=', '-p', String(pid)]).catch(
    () => ({ stdout: '' }),
  );
  const [, minutes, seconds] = /^\s*(\d+):(\d+)\s*$/.exec(stdout) ?? [];
  return Number(minutes) * 60 + Number(seconds) <= process.uptime() + HEAD_START_SECONDS;
}
