import { once } from 'node:events';
import type { Client, PaneInfo } from '../client';
import { printable } from '../protocol/text';

/** Writes to stdout no faster than it is read. */
export async function print(data: string | Uint8Array): Promise<void> {
  if (!process.stdout.write(data)) await once(process.stdout, 'drain');
}

/** One line of JSON. JSON leaves some controls unescaped that a terminal would act on. */
export function jsonLine(value: unknown): string {
  const escape = (control: string): string =>
    `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(value).replace(/[\x7f-\x9f]/g, escape)}\n`;
}

export function note(message: string): void {
  console.error(`everpane: ${printable(message)}`);
}

/** Shows the backend's warnings, or only those about one pane. */
export async function noteWarnings(client: Client, paneId = ''): Promise<void> {
  for (const { key, message } of (await client.status()).warnings)
    if (key.endsWith(paneId)) note(message);
}

const LISTED = [
  'id',
  'name',
  'state',
  'pid',
  'exitCode',
  'signal',
  'cols',
  'rows',
  'cwd',
  'title',
  'clients',
  'attention',
  'foreground',
] as const;

/** A pane as the CLI's JSON shows it. Scripts rely on these fields, so none may ever go. */
export function listed(pane: PaneInfo): object {
  return Object.fromEntries(LISTED.map((field) => [field, pane[field]]));
}
