import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '../../src/client';
import { readEndpoint } from '../../src/host/ipc/endpoint';
import { offerNewerBuild } from './newer-build';

/** Between two disruptions. */
const PAUSE_MS = { least: 500, most: 3000 };

/** Kills or updates the backend at random, under whatever else is going on. */
export class Disruptor {
  readonly counts = { 'backend kills': 0, 'of them in mid-takeover': 0, 'backend updates': 0 };

  /** `dist` is a build, of which it makes newer copies beside it. */
  constructor(
    private readonly client: Client,
    private readonly dist: string,
    private readonly random: () => number,
  ) {}

  async run(signal: AbortSignal): Promise<void> {
    for (;;) {
      const pause = PAUSE_MS.least + this.random() * (PAUSE_MS.most - PAUSE_MS.least);
      await delay(pause, undefined, { signal }).catch(() => {});
      const { pid } = await this.client.status();
      if (signal.aborted) return;
      const choice = this.random();
      if (choice < 0.15) await this.update();
      else this.kill(pid);
      if (choice > 0.85) await this.killSuccessor(pid);
      while ((await this.client.status()).pid === pid) await delay(20);
    }
  }

  private kill(pid: number): void {
    process.kill(pid, 'SIGKILL');
    this.counts['backend kills']++;
  }

  /** A backend writes its record just before it takes up the panes. */
  private async killSuccessor(dead: number): Promise<void> {
    let pid: number | undefined;
    while (!pid || pid === dead)
      pid = await delay(5).then(() => readEndpoint(this.client.home)?.backendPid);
    await delay(this.random() * 100);
    this.kill(pid);
    this.counts['of them in mid-takeover']++;
  }

  private async update(): Promise<void> {
    this.counts['backend updates']++;
    await offerNewerBuild(this.dist, `${this.dist}-newer`, this.client.home.root);
  }
}
