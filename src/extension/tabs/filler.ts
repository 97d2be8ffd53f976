import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import * as vscode from 'vscode';
import { Owner, until } from '../disposables';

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
 * had none before, it came as the window started, and its shell is new and untouched.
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

  /** Closes it if it comes while the editor is still `filling`, and says whether it did. */
  async remove(filling: AbortSignal): Promise<boolean> {
    if (this.hadOthers) return false;
    const { onDidOpenTerminal } = vscode.window;
    await until(() => others().length > 0, [onDidOpenTerminal], filling).catch(() => {});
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

/** What is remembered can be stale after a crash, so a shell whose age cannot be told is left alone. */
async function isNew(pid: number | undefined): Promise<boolean> {
  const { stdout } = await promisify(execFile)('ps', ['-o', 'etime=', '-p', String(pid)]).catch(
    () => ({ stdout: '' }),
  );
  const [, minutes, seconds] = /^\s*(\d+):(\d+)\s*$/.exec(stdout) ?? [];
  return Number(minutes) * 60 + Number(seconds) <= process.uptime() + HEAD_START_SECONDS;
}
