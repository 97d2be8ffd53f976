import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { onAbort } from '../../../common/abort';
import { EverpaneError } from '../../../protocol/errors';
import type { Params } from '../../../protocol/methods';
import type { OnceRequest } from '../../recovery/input-log';
import type { InputModes } from '../../terminal/types';
import type { Pane } from '../pane';
import {
  checkIsChoice,
  momentOf,
  readsWholeLine,
  textIgnored,
  untilQuestionTakesKeys,
  untilShown,
  untilTaken,
} from './answer';
import type { WriteDone, WriteOptions } from '../run';
import { nextOutput, pause } from './waiting';
import { encodeKey, encodePaste, parseKey } from './key-encoding';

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

const ESC = 0x1b;

/** Returns once the PTY has taken every byte, also if an earlier backend has passed them on. */
export function writeOnce(
  pane: Pane,
  data: Buffer,
  request: OnceRequest<'write'>,
  signal: AbortSignal,
): Promise<void> {
  const { key } = request;
  if (request.earlier) return untilWritten((done) => pane.writeOutcome(key!, done), signal);
  return writeInput(pane, data, { key, accepted: () => request.advance(undefined) }, signal);
}

/** Types text or a paste, and then presses keys, at a person's pace. After a break it goes on with the next of them. */
export async function sendInput(
  pane: Pane,
  params: Params<'send'>,
  request: OnceRequest<'send'>,
  signal: AbortSignal,
): Promise<void> {
  const { terminal } = pane;
  const writesBefore = request.earlier?.progress.writes ?? 0;
  const { isAnswer = false, screenHash } = params;
  const answers = request.earlier?.progress.answers ?? (isAnswer || asksQuestion(pane));
  const { data, keys: names } = answers ? asTextAndKeys(params) : params;
  const keys = names.map(parseKey);
  const confirms = data.length > 0 && keys.some((key) => isEnter(key, terminal.inputModes));
  // Text with an escape in it is keys, which the caller has encoded.
  const hasLines = answers && (data.includes('\n') || data.includes('\r'));
  const needsEcho =
    (confirms || hasLines) && answers && !data.includes(ESC) && !(await readsWholeLine(pane));
  if (needsEcho && hasLines && !terminal.bracketedPaste && writesBefore === 0)
    throw textIgnored('A line end in the text could confirm something');
  if (writesBefore === 0) {
    pane.running();
    // A key such as ctrl+u may be what makes it take the others.
    if (answers && (data.length > 0 || !/^(ctrl\+|c-|\^)/i.test(names[0] ?? '')))
      await untilQuestionTakesKeys(pane, signal);
    if (
      screenHash &&
      screenHash !== createHash('sha256').update(terminal.screenText()).digest('hex')
    )
      throw new EverpaneError('ScreenMismatch', 'The screen has changed, so nothing was typed.');
  }
  let count = 0;
  const write = async (bytes: Buffer): Promise<void> => {
    const writes = ++count;
    const key = request.key && `${request.key}/${writes}`;
    const accepted = (): void => request.advance({ writes, answers });
    if (writes > writesBefore) await writeInput(pane, bytes, { key, accepted }, signal);
    else await untilWritten((done) => pane.writeOutcome(key!, done), signal);
  };

  if (data.length > 0) {
    const before = needsEcho ? momentOf(pane) : undefined;
    const atAgent = confirms && !before && pane.description.agent ? momentOf(pane) : undefined;
    const text = before && data.toString();
    if (before && writesBefore === 0) checkIsChoice(before, data.toString());
    // A menu would act on letters of a word that are its shortcuts, and it ignores a paste.
    const isWord = text !== undefined && [...text].length > 1 && terminal.bracketedPaste;
    const [sentAt, atPrompt] = [performance.now(), terminal.phase === 'prompt'];
    await write(params.paste || isWord ? encodePaste(data, terminal.inputModes) : data);
    if (before && writesBefore === 1) throw textIgnored('The backend was replaced after the text');
    if (before && writesBefore === 0) {
      if (!(await untilTaken(pane, before, data.toString(), signal)).wantsEnter) return;
    } else if (keys.length > 0 && writesBefore <= 1 && (!atPrompt || params.paste || !confirms)) {
      if (atAgent) await untilShown(pane, atAgent, data.toString(), signal);
      else if (pane.outputAt < sentAt) await nextOutput(pane, TEXT_ECHO_MS, signal);
      await pause(pane, TEXT_GAP_MS, signal);
      if (confirms && !answers && asksQuestion(pane) && !(await readsWholeLine(pane)))
        throw textIgnored('The program has asked a question since the text was typed');
    }
  }
  let gap = 0;
  for (const key of keys) {
    if (gap > 0 && count >= writesBefore) await pause(pane, gap, signal);
    // The key before may have changed the modes.
    const encoded = encodeKey(key, terminal.inputModes);
    await write(Buffer.from(encoded));
    gap = encoded === '\x1b' ? ESCAPE_GAP_MS : KEY_GAP_MS;
  }
}

function asksQuestion(pane: Pane): boolean {
  return pane.run !== undefined && momentOf(pane).question !== undefined;
}

/** A line's end after the text is an Enter like any other, and a character's key before Enter is text. */
function asTextAndKeys({ data, keys }: Params<'send'>): { data: Buffer; keys: string[] } {
  const hasEnter = keys.some((name) => isDeepStrictEqual(parseKey(name), parseKey('Enter')));
  const characters = keys.findIndex((name) => [...name].length > 1);
  if (data.length === 0 && hasEnter && characters > 0)
    return { data: Buffer.from(keys.slice(0, characters).join('')), keys: keys.slice(characters) };
  let end = data.length;
  while (data[end - 1] === 0x0d || data[end - 1] === 0x0a) end--;
  const addsEnter = end < data.length && !hasEnter;
  return { data: data.subarray(0, end), keys: addsEnter ? ['Enter', ...keys] : keys };
}

function isEnter(key: ReturnType<typeof parseKey>, modes: InputModes): boolean {
  const encoded = encodeKey(key, modes);
  return /^[\r\n]/.test(encoded) || encoded === encodeKey(parseKey('Enter'), modes);
}

/** Returns once the PTY has taken every byte. */
async function writeInput(
  pane: Pane,
  data: Buffer,
  options: WriteOptions,
  signal: AbortSignal,
): Promise<void> {
  pane.running();
  if (signal.aborted) throw new EverpaneError('Cancelled', 'The write was cancelled.', 0);
  await untilWritten((done) => pane.write(data, done, options), signal);
}

/** `begin` gives the function that cancels the write. */
function untilWritten(begin: (done: WriteDone) => () => void, signal: AbortSignal): Promise<void> {
  let stopListening = (): void => {};
  return new Promise<void>((resolve, reject) => {
    const cancel = begin((error) => (error ? reject(error) : resolve()));
    stopListening = onAbort(signal, cancel);
  }).finally(() => stopListening());
}
