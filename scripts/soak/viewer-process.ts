import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import type { Order, Report } from './viewer';

/** Each has a terminal with a long scrollback, which is what bounds this. */
const ATTACHMENTS = 4;

/** One client in a process of its own, so that it can be killed and stopped. */
export class ViewerProcess {
  /** The ids of the panes that it is showing. */
  readonly showing: string[] = [];
  ready = false;
  private readonly child: ChildProcess;

  constructor(script: string, args: string[], hear: (report: Report) => void) {
    this.child = fork(script, args, { execArgv: [] });
    this.child.on('message', (report: Report) => {
      if (report.type === 'ready') this.ready = !this.child.killed;
      if (report.type === 'seen') this.showing.splice(this.showing.indexOf(report.id), 1);
      hear(report);
    });
    this.child.on('exit', (code, signal) => {
      if (signal !== 'SIGKILL') hear({ type: 'failed', message: `A client ended with ${code}.` });
    });
  }

  get hasRoom(): boolean {
    return this.ready && this.showing.length < ATTACHMENTS;
  }

  show(order: Order): void {
    this.showing.push(order.id);
    this.child.send(order);
  }

  async whileStopped(work: () => Promise<void>): Promise<void> {
    this.ready = false;
    this.child.kill('SIGSTOP');
    await work();
    this.ready = this.child.kill('SIGCONT');
  }

  async kill(): Promise<void> {
    this.ready = false;
    if (this.child.kill('SIGKILL')) await once(this.child, 'exit');
  }
}
