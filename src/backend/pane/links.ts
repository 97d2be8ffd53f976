import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Links } from '../../protocol/pane';
import type { Log } from '../log';

interface Link {
  path: string;
  target: string;
}

/** A pane's symlinks to paths that die with a window. The program sees only the symlinks. */
export class PaneLinks {
  private readonly links = new Map<string, Link>();

  /** Without a directory there are no links, and the program gets the targets themselves. */
  constructor(
    private readonly directory: string | undefined,
    private readonly paneId: string,
    private readonly log: Log,
  ) {}

  /**
   * Makes the links, and gives the environment with each in its target's place. A pane made from
   * inside another has that one's links in its environment, and gets its own for them.
   */
  create(env: Record<string, string>, wanted: Links, parent?: PaneLinks): Record<string, string> {
    const replacements = new Map<string, string>();
    const add = (name: string, target: string, seenAs: string): void => {
      if (!this.directory || !target) return;
      // The name is a number because a socket's whole path must be short.
      const link = { path: join(this.directory, `${this.paneId}-${this.links.size}`), target };
      if (!this.write(link)) return;
      this.links.set(name, link);
      replacements.set(seenAs, link.path);
    };
    for (const [name, target] of Object.entries(wanted)) add(name, target, target);
    for (const [name, { target, path }] of parent?.links ?? []) {
      if (!this.links.has(name)) add(name, target, path);
    }
    const replaced = (value: string): string =>
      value
        .split(delimiter)
        .map((entry) => replacements.get(entry) ?? entry)
        .join(delimiter);
    return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, replaced(value)]));
  }

  point(targets: Links): void {
    for (const [name, link] of this.links) {
      const target = targets[name];
      // A client inside a pane knows a link and not its target, and a link to a link could loop.
      if (!target || target === link.target || target.startsWith(`${this.directory}/`)) continue;
      link.target = target;
      this.write(link);
    }
  }

  /** Makes them again, after their directory has been emptied. */
  repair(): void {
    for (const link of this.links.values()) this.write(link);
  }

  remove(): void {
    try {
      for (const { path } of this.links.values()) rmSync(path, { force: true });
    } catch (error) {
      this.log.fault(`pane ${this.paneId}: cannot remove a link`, error);
    }
    this.links.clear();
  }

  private write({ path, target }: Link): boolean {
    try {
      rmSync(`${path}~`, { force: true });
      symlinkSync(target, `${path}~`);
      renameSync(`${path}~`, path);
      return true;
    } catch (error) {
      this.log.fault(`pane ${this.paneId}: cannot write a link`, error);
      return false;
    }
  }
}
