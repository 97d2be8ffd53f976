import { processTable } from '../../../host/processes/table';
import { hasOwnDirectory, isShell } from '../../../shells/recognize';
import { CurrentDirectory } from './current-directory';

export interface ProgramActivity {
  /** The name of the program in the foreground, if the system tells it. */
  foreground: string | undefined;
  /** Whether the pane's own process is a shell that waits for a command, as far as the system shows. */
  atRest: boolean;
  cwd: string | undefined;
}

/** Finds out what a pane's program is doing, and where. */
export class ActivityProbe {
  readonly directory: CurrentDirectory;
  private readonly ownDirectory: boolean;

  constructor(
    private readonly subject: { readonly pid: number; readonly interactive: boolean },
    { program, cwd }: { program: string; cwd: string },
    directoryChanged: () => void,
  ) {
    const { lookUpDirectory } = processTable;
    this.ownDirectory = hasOwnDirectory(program);
    this.directory = new CurrentDirectory(
      cwd,
      lookUpDirectory && (() => lookUpDirectory(subject.pid)),
      directoryChanged,
    );
  }

  /** `reported` is the directory that the shell's marks give, which may be stale or remote. */
  async look(
    foreground: string | undefined,
    reported: string | undefined,
  ): Promise<ProgramActivity> {
    const { pid, interactive } = this.subject;
    const group = processTable.cheap ? (processTable.entry(pid)?.foregroundGroup ?? 0) : 0;
    const hasJob = group > 0 && group !== pid;
    const atRest = interactive && !hasJob && (!foreground || isShell(foreground));
    // A shell changes its directory only between jobs.
    if (!reported && (atRest || !interactive)) this.directory.lookSoon();
    // Until its `exec` the program is in the keeper's directory, and PowerShell's `cd` does not move its process.
    const meaningful = (foreground || hasJob) && !(reported && this.ownDirectory);
    const actual = meaningful ? processTable.directory(pid) : undefined;
    return { foreground, atRest, cwd: await this.directory.choose(reported, actual) };
  }
}
