/**
 * A menu ignores text, and the Enter after it takes the default, which is often Yes. So where a
 * program asks a question, Enter follows text only on evidence that the program has taken it.
 */
import { agentNamed } from '../../../agents';
import { findMenu, lastLines, squeezed, withoutAnimation } from '../../../agents/menus';
import type { Agent } from '../../../agents/types';
import { processTable } from '../../../host/processes/table';
import { EverpaneError } from '../../../protocol/errors';
import type { Pane } from '../pane';
import { pause } from './waiting';

/** How long a program may take to show the text, and how often the screen is compared meanwhile. */
const ECHO_MS = 2000;
const LOOK_MS = 200;

/** A question holds off keys for a second or two after the last one. */
const NOT_YET_MS = 5000;

/** How much of the end of a text must show. */
const SAMPLE = 20;

/** Behind ssh or sudo the terminal's own mode does not show that a line is being read. */
const PASSWORD_PROMPT = /\b(password|passphrase)\b.*:$/i;

/** A pane at one moment. */
export interface Moment {
  screen: string;
  lines: string[];
  agent: Agent | undefined;
  asksApproval: boolean;
  /** While it waits for an answer, its message or else an empty string. */
  question: string | undefined;
}

export function momentOf(pane: Pane): Moment {
  pane.updateStatus();
  const { programStatus: status, agent } = pane.info();
  const screen = pane.terminal.screenText().toString();
  const waits = status?.state === 'blocked' || pane.status.agents.inferred?.state === 'blocked';
  return {
    screen,
    lines: lastLines(screen),
    agent: agentNamed(agent?.name),
    asksApproval: status?.kind === 'permission',
    question: waits && pane.terminal.phase !== 'prompt' ? (status?.message ?? '') : undefined,
  };
}

export async function untilQuestionTakesKeys(pane: Pane, signal: AbortSignal): Promise<void> {
  for (let waited = 0; ; waited += LOOK_MS) {
    const { agent, lines } = momentOf(pane);
    const hint = agent?.notYet?.exec(lines.join('\n'))?.[0];
    if (!hint) return;
    if (waited >= NOT_YET_MS)
      throw new EverpaneError(
        'TextIgnored',
        `Nothing was typed, because the program says "${hint}".`,
      );
    await pause(pane, LOOK_MS, signal);
  }
}

/** A known agent's approval takes only a choice's key. Other text would be left in the box for its next prompt. */
export function checkIsChoice({ agent, asksApproval, lines }: Moment, text: string): void {
  const choices = agent && asksApproval ? findMenu(lines)?.choices : undefined;
  if (
    choices?.some(
      ({ digit, label }) => digit === text || (text.length === 1 && label.endsWith(`(${text})`)),
    ) === false
  )
    throw textIgnored('The program takes no text here');
}

/** Whether the program gets nothing until Enter, and then the whole line. It may show none of it. */
export async function readsWholeLine(pane: Pane): Promise<boolean> {
  const lines = lastLines(pane.terminal.screenText().toString());
  if (PASSWORD_PROMPT.test(lines.at(-1) ?? '') && !findMenu(lines)) return true;
  return (await processTable.readsLines(pane.running().pid)) === true;
}

/**
 * Waits until the program has taken text that was just typed, and says whether it wants Enter. It
 * does not if one key was the whole answer. The same must be seen twice, since drawing takes time.
 */
export async function untilTaken(
  pane: Pane,
  before: Moment,
  text: string,
  signal: AbortSignal,
): Promise<{ wantsEnter: boolean }> {
  let [now, last] = [before, outcomeOf(before, before, text)];
  for (let waited = 0; waited < ECHO_MS; waited += LOOK_MS) {
    const finished = await pause(pane, LOOK_MS, signal).catch((error: EverpaneError) => {
      if (error.code === 'PaneFinished' && isKey(before, text)) return true;
      throw error;
    });
    if (finished) return { wantsEnter: false };
    const outcome = outcomeOf(before, (now = momentOf(pane)), text);
    if (outcome && outcome === last) return { wantsEnter: outcome === 'echoed' };
    last = outcome;
  }
  // In some menus a digit only selects. The known agents act on it at once.
  const selected = findMenu(now.lines)?.choices.find((choice) => choice.selected);
  if (!last && !now.agent && selected?.digit === text) return { wantsEnter: true };
  throw textIgnored('The program did not take the text');
}

/** An agent that is short of processor time would read the text and Enter together, as one paste. */
export async function untilShown(
  pane: Pane,
  before: Moment,
  text: string,
  signal: AbortSignal,
): Promise<void> {
  for (let waited = 0; waited < NOT_YET_MS; waited += LOOK_MS / 4) {
    if (hasEcho(before, momentOf(pane), text)) return;
    await pause(pane, LOOK_MS / 4, signal);
  }
}

export function textIgnored(reason: string): EverpaneError {
  return new EverpaneError(
    'TextIgnored',
    `${reason}, so Enter was not pressed. If it shows a menu, press the key of your choice.`,
  );
}

/** An agent that asks nothing takes one character as the start of a prompt. */
function isKey({ agent, question }: Moment, text: string): boolean {
  return [...text].length === 1 && (question !== undefined || !agent);
}

function outcomeOf(before: Moment, now: Moment, text: string): 'echoed' | 'answered' | undefined {
  const key = isKey(before, text);
  if (now.question !== before.question)
    return key && before.question !== undefined ? 'answered' : undefined;
  const steady = ({ screen }: Moment): string[] =>
    screen.split('\n').flatMap((line) => lastLines(line).map((each) => withoutAnimation(each)));
  const [old, lines] = [steady(before), steady(now)];
  const added = lines.filter((line) => !old.includes(line));
  const menu = findMenu(now.lines);
  const label = menu?.choices.find((choice) => choice.selected)?.label;
  // Enter could take a menu's choice, so text counts only in that choice, or added to a prompt below it.
  const isInput = (line: string): boolean =>
    (label !== undefined && line.includes(withoutAnimation(label))) ||
    (!now.agent && old.some((each) => squeezed(each + text) === squeezed(line)));
  const isChoosing = menu && (!now.agent || (label !== undefined && now.question !== undefined));
  if (hasEcho(before, now, text)) {
    const isAlone = !key || added.length === 1;
    if (isAlone && (!isChoosing || added.some(isInput))) return 'echoed';
    if (now.agent) return undefined;
  }
  // A number that changes in the last line is a counter, and no sign that the key has been taken.
  const shape = (line = ''): string => line.replace(/\d+/g, '0');
  const counts =
    added.length === 1 && added[0] === lines.at(-1) && shape(added[0]) === shape(old.at(-1));
  return key && !counts && (added.length > 0 || lines.length !== old.length)
    ? 'answered'
    : undefined;
}

/** Whether the screen has gained the text's end, the same masked, or what agents show for a long paste. */
function hasEcho(before: Moment, now: Moment, text: string): boolean {
  const end = [...squeezed(text)].slice(-SAMPLE);
  const echoes = end.length === 0 ? [] : [end.join(''), '*'.repeat(end.length), '[Pasted'];
  const count = (echo: string, { screen }: Moment): number => squeezed(screen).split(echo).length;
  return echoes.some((echo) => count(echo, now) > count(echo, before));
}
