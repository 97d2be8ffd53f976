import type { KeeperLink } from './keeper-link';

/** The version of what backends leave with the keeper. A build that changes it still reads this one. */
const FORMAT = 1;

const FORMAT_KEY = 'format';

/** A backend that cannot read the records must fail to start, so that the one before takes over again. */
export function checkRecordFormat(link: KeeperLink): void {
  const format = Number(link.inherited.get(FORMAT_KEY) ?? FORMAT);
  if (format > FORMAT)
    throw new Error('A newer backend has left records that this one cannot read.');
  link.stage(FORMAT_KEY, Buffer.from(String(FORMAT)));
}

/** The keeper's records whose keys begin with one prefix, such as those of one pane. */
export class RecordGroup {
  /** The names of the records that the keeper holds, least recently set first. */
  private readonly held: Set<string>;

  /** `inherited` is what earlier backends left under this prefix. A value is given out once. */
  constructor(
    private readonly link: KeeperLink,
    private readonly prefix: string,
    private readonly inherited = new Map<string, Buffer>(),
  ) {
    this.held = new Set(inherited.keys());
  }

  /** One group for each name that follows this prefix in the inherited keys, as in `pane/NAME/…`. */
  static inheritedUnder(link: KeeperLink, prefix: string): Map<string, RecordGroup> {
    const groups = new Map<string, Map<string, Buffer>>();
    for (const [key, value] of link.inherited) {
      if (!key.startsWith(prefix)) continue;
      const [name = '', ...rest] = key.slice(prefix.length).split('/');
      groups.set(name, (groups.get(name) ?? new Map<string, Buffer>()).set(rest.join('/'), value));
    }
    return new Map(
      [...groups].map(([name, values]) => [
        name,
        new RecordGroup(link, `${prefix}${name}/`, values),
      ]),
    );
  }

  names(startingWith = ''): string[] {
    return [...this.held].filter((name) => name.startsWith(startingWith));
  }

  take(name: string): Buffer | undefined {
    const value = this.inherited.get(name);
    this.inherited.delete(name);
    return value;
  }

  /** Only backends write these, so the value is not validated. */
  takeJson<Value>(name: string): Value | undefined {
    const value = this.take(name);
    return value && (JSON.parse(value.toString()) as Value);
  }

  put(name: string, value: Buffer): void {
    this.held.delete(name);
    this.held.add(name);
    this.link.stage(this.prefix + name, value);
  }

  putJson(name: string, value: unknown): void {
    this.put(name, Buffer.from(JSON.stringify(value)));
  }

  drop(...names: string[]): void {
    for (const name of names) if (this.held.delete(name)) this.link.stage(this.prefix + name, null);
  }

  dropAll(): void {
    this.drop(...this.held);
  }
}
