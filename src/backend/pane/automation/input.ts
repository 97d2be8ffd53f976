import { createHash } from 'node:crypto';
import type { CancellationToken } from 'vscode-jsonrpc/node';
import { EverpaneError } from '../../../protocol/errors';
import type { Params } from '../../../protocol/methods';
import type { AutomatedPane } from './automated-pane';
import { encodeKey, encodePaste, parseKey } from './key-encoding';
import { nextOutput, pause } from './waiting';

/** Many programs take all that one read gives them for one key, so keys are sent apart. */
const KEY_GAP_MS = 25;

/** Programs take what follows Escape sooner than this for the rest of a sequence. vim waits 100 ms. */
const ESCAPE_GAP_MS = 150;

/**
 * Agents' interfaces take an Enter that comes soon after text for a part of a paste, and do not
 * submit. So a key after text waits until the program shows that it has read the text, or has had
 * `TEXT_ECHO_MS` to do so, and then for `TEXT_GAP_MS`.
 */
const TEXT_ECHO_MS = 1000;
const TEXT_GAP_MS = 200;

/** Like `writeInput`, but a request that an earlier backend has passed on is not typed again. */
export async function writeOnce(
  pane: AutomatedPane,
  { data, id }: Params<'write'>,
  token: CancellationToken,
): Promise<void> {
  if (!id) return writeInput(pane, data, token);
  const note = `write/${id.stream}`;
  const key = `${id.stream}/${id.number}`;
  if (pane.notes.get(note) === id.number)
    return untilWritten((done) => pane.writeOutcome(key, done), token);
  return writeInput(pane, data, token, { key, remember: { [note]: id.number } });
}

/** Returns once the PTY has taken every byte. */
async function writeInput(
  pane: AutomatedPane,
  data: Buffer,
  token: CancellationToken,
  options?: Parameters<AutomatedPane['write']>[2],
): Promise<void> {
  pane.running();
  if (token.isCancellationRequested)
    throw new EverpaneError('Cancelled', 'The write was cancelled.', 0);
  await untilWritten((done) => pane.write(data, done, options), token);
}

/** `begin` gives the function that cancels the write. */
function untilWritten(
  begin: (done: (error?: EverpaneError) => void) => () => void,
  token: CancellationToken,
): Promise<void> {
  let cancel = (): void => {};
  const cancellation = token.onCancellationRequested(() => cancel());
  return new Promise<void>((resolve, reject) => {
    cancel = begin((error) => (error ? reject(error) : resolve()));
  }).finally(() => cancellation.dispose());
}

/** Types text or a paste, and then presses keys, at a person's pace. */
export async function sendInput(
  pane: AutomatedPane,
  { data, paste, keys: names, screenHash }: Params<'send'>,
  token: CancellationToken,
): Promise<void> {
  const keys = names.map(parseKey);
  const { terminal } = pane;
  pane.running();
  if (screenHash && screenHash !== createHash('sha256').update(terminal.screenText()).digest('hex'))
    throw new EverpaneError('ScreenMismatch', 'The screen has changed, so nothing was typed.');

  let gap = 0;
  if (data.length > 0) {
    const sentAt = performance.now();
    await writeInput(pane, paste ? encodePaste(data, terminal.inputModes) : data, token);
    if (keys.length > 0 && pane.outputAt < sentAt) await nextOutput(pane, TEXT_ECHO_MS, token);
    gap = TEXT_GAP_MS;
  }
  for (const key of keys) {
    if (gap > 0) await pause(pane, gap, token);
    // The key before may have changed the modes.
    const encoded = encodeKey(key, terminal.inputModes);
    await writeInput(pane, Buffer.from(encoded), token);
    gap = encoded === '\x1b' ? ESCAPE_GAP_MS : KEY_GAP_MS;
  }
}
