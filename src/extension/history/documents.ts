import * as vscode from 'vscode';
import type { JournalCommand, PaneInfo, SearchHit } from '../../client';
import { printable } from '../../common/text';
import type { BackendMirror } from '../backend-mirror';
import type { Services } from '../services';

export const HISTORY_SCHEME = 'everpane-history';

/** Room for a file name's other parts, in the 255 bytes that most disks allow. */
const NAME_CHARACTERS = 60;

export interface History {
  /** The number of its first line. */
  first: number;
  data: Buffer;
}

/** With `all`, it includes what programs have cleared. */
export async function readHistory(
  backend: BackendMirror,
  id: string,
  all = true,
): Promise<History> {
  const pages = [];
  for await (const page of (await backend.pane(id)).lines({ all })) pages.push(page);
  return { first: pages[0]?.from ?? 0, data: Buffer.concat(pages.map(({ data }) => data)) };
}

/** A name for a file that holds a pane's history, or a command's output. */
export function logFileName(label: string, kind: 'history' | 'output'): string {
  const name = [...label.replace(/[\\/:*?"<>|]+/g, ' ')].slice(0, NAME_CHARACTERS).join('');
  return `${name.trim()} ${kind}.log`;
}

/** Shows a pane's history, or one command's output, as a read-only document, as it was at that moment. */
export class HistoryDocuments implements vscode.TextDocumentContentProvider {
  /** The text of documents that are being opened. Read again, a hit could be on another line. */
  private readonly opening = new Map<string, Buffer | string>();

  constructor(private readonly services: Services) {}

  async openHistory(pane: PaneInfo, hit?: SearchHit): Promise<void> {
    const { backend, tabs } = this.services;
    const { first, data } = await readHistory(backend, pane.id);
    if (hit && hit.number < first) throw new Error("That line has since left the pane's history.");
    // A line past the end stands for the last.
    const [line, start, length] = hit
      ? [hit.number - first, hit.index, hit.length]
      : [data.length, 0, 0];
    const selection = new vscode.Range(line, start, line, start + length);
    await this.open(logFileName(tabs.labelOf(pane), 'history'), { pane: pane.id }, data, selection);
  }

  async openOutput({ pane, index, commandLine }: JournalCommand, output: string): Promise<void> {
    const name = logFileName(printable(commandLine ?? 'command'), 'output');
    await this.open(name, { pane, command: String(index) }, output);
  }

  /** The editor also asks for a document that was open before a reload. */
  async provideTextDocumentContent({ query }: vscode.Uri): Promise<string> {
    const { backend } = this.services;
    const { pane = '', command } = Object.fromEntries(new URLSearchParams(query));
    const known = this.opening.get(query);
    if (known !== undefined) return known.toString();
    if (command) return (await (await backend.pane(pane)).commandOutput(Number(command))).output;
    return (await readHistory(backend, pane)).data.toString();
  }

  private async open(
    name: string,
    source: Record<string, string>,
    text: Buffer | string,
    selection?: vscode.Range,
  ): Promise<void> {
    // The editor caches a URI's text even after its tab closes, so each opening gets a new URI.
    const query = new URLSearchParams({ ...source, at: String(Date.now()) }).toString();
    const uri = vscode.Uri.from({ scheme: HISTORY_SCHEME, path: `/${name}`, query });
    this.opening.set(query, text);
    try {
      // `showTextDocument` would refuse a document of more than 50 MB.
      await vscode.commands.executeCommand('vscode.open', uri, { selection });
    } finally {
      this.opening.delete(query);
    }
  }
}
