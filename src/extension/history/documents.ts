import * as vscode from 'vscode';
import type { PaneInfo, SearchHit } from '../../client';
import type { Backend } from '../backend-mirror';
import { labelOf } from '../tabs/label';

export const HISTORY_SCHEME = 'everpane-history';

/** Room for a file name's other parts, in the 255 bytes that most disks allow. */
const NAME_CHARACTERS = 60;

export interface History {
  /** The number of its first line. */
  first: number;
  data: Buffer;
}

export async function readHistory(backend: Backend, id: string): Promise<History> {
  const pages = [];
  for await (const page of (await backend.pane(id)).lines()) pages.push(page);
  return { first: pages[0]?.from ?? 0, data: Buffer.concat(pages.map(({ data }) => data)) };
}

export function historyFileName(pane: PaneInfo): string {
  const name = [...labelOf(pane).replace(/[\\/:*?"<>|]+/g, ' ')].slice(0, NAME_CHARACTERS).join('');
  return `${name.trim()} history.log`;
}

/** Shows a pane's history as a read-only document, as it was at that moment. */
export class HistoryDocuments implements vscode.TextDocumentContentProvider {
  /** Text that is on its way to the editor, in which a hit's line has already been worked out. */
  private readonly opening = new Map<string, Buffer>();

  constructor(private readonly backend: Backend) {}

  async open(pane: PaneInfo, hit?: SearchHit): Promise<void> {
    const { first, data } = await readHistory(this.backend, pane.id);
    if (hit && hit.number < first) throw new Error("That line has since left the pane's history.");
    // The editor keeps a document's text for as long as it likes, so each opening is another one.
    const query = new URLSearchParams({ pane: pane.id, at: String(Date.now()) }).toString();
    const uri = vscode.Uri.from({
      scheme: HISTORY_SCHEME,
      path: `/${historyFileName(pane)}`,
      query,
    });
    // A line past the end stands for the last.
    const [line, start, length] = hit
      ? [hit.number - first, hit.index, hit.length]
      : [data.length, 0, 0];
    this.opening.set(query, data);
    try {
      // `showTextDocument` would refuse a document of more than 50 MB.
      await vscode.commands.executeCommand('vscode.open', uri, {
        selection: new vscode.Range(line, start, line, start + length),
      });
    } finally {
      this.opening.delete(query);
    }
  }

  async provideTextDocumentContent({ query }: vscode.Uri): Promise<string> {
    const id = new URLSearchParams(query).get('pane') ?? '';
    return (this.opening.get(query) ?? (await readHistory(this.backend, id)).data).toString();
  }
}
