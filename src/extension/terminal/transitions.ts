import { setTimeout as delay } from 'node:timers/promises';
import type { Event } from 'vscode-jsonrpc/node';
import type { AttachOptions, Attachment } from '../../client';
import { codeOf, messageOf } from '../../protocol/errors';
import type { BackendMirror } from '../backend-mirror';
import { until } from '../disposables';
import type { EditorWindow } from './editor-window';
import type { NextStep, PaneEnd, PaneSource, PaneStarter } from './pane-source';
import type { TerminalScreen } from './terminal-screen';

/** How long a new pane waits to learn its size. No event says that a terminal will not be shown. */
const LAYOUT_WAIT_MS = 1000;

/** A connection that is mended sooner than this is not worth a message. */
const SILENT_BREAK_MS = 1000;

/** Keeps a fault that repeats from becoming a busy loop. */
const AFTER_FAULT_MS = 1000;

/** The states of a tab's link to its pane. `nextState` leads from each to the next. */
export type TabState =
  /** The editor has not opened the terminal yet. */
  | { kind: 'opening' }
  /** A new pane waits for the terminal to be laid out, and is then made. */
  | { kind: 'starting'; start: PaneStarter }
  | { kind: 'attaching'; paneId: string; backendWasStopped: boolean }
  | { kind: 'live'; paneId: string; attachment: Attachment; backendWasStopped: boolean }
  /** There is no connection to the backend. */
  | { kind: 'reconnecting'; paneId: string }
  /** The pane's program has ended, and the pane's source decides what follows. */
  | { kind: 'ending'; paneId: string; end: PaneEnd }
  /** The terminal shows a message, and waits for Enter or for the pane to change. */
  | { kind: 'finished'; question: Extract<NextStep, { type: 'ask' }> }
  /** The backend was stopped on purpose. Enter starts it again. */
  | { kind: 'stopped'; paneId: string }
  | { kind: 'closed'; exitCode?: number; message?: string };

type State<Kind extends TabState['kind']> = Extract<TabState, { kind: Kind }>;

type ActiveState = Exclude<TabState, { kind: 'opening' | 'closed' }>;

/** All that a `TabLink` needs from around it. A test gives its own in place of the editor's. */
export interface LinkServices {
  backend: BackendMirror;
  window: EditorWindow;
}

/** What the transitions need of the link that they move. */
export interface TransitionContext extends LinkServices {
  source: PaneSource;
  screen: TerminalScreen;
  onDidChangeScreen: Event<unknown>;
  onDidPressEnter: Event<unknown>;
  paneId(): string | undefined;
  attachOptions(): AttachOptions;
  /** Starts the making of a pane, which goes on even if the terminal closes. */
  track(starting: Promise<string>): Promise<string>;
}

export function firstState({ pane }: PaneSource, paneId: string | undefined): ActiveState {
  if (paneId !== undefined) return attaching(paneId);
  return typeof pane === 'string' ? attaching(pane) : { kind: 'starting', start: pane };
}

/** Does a state's work, and gives the state that follows. It throws only once the terminal is closed. */
export async function nextState(state: ActiveState, context: TransitionContext): Promise<TabState> {
  try {
    switch (state.kind) {
      case 'starting':
        return await start(state, context);
      case 'attaching':
        return await attach(state, context);
      case 'live':
        return await follow(state, context);
      case 'reconnecting':
        return await reconnect(state, context);
      case 'ending':
        return stateFor(await context.source.ended(state.end), context);
      case 'finished':
        return await ask(state, context);
      case 'stopped':
        return await waitForBackend(state, context);
    }
  } catch (error) {
    context.screen.signal.throwIfAborted();
    return afterError(error, context);
  }
}

function attaching(paneId: string, backendWasStopped = false): State<'attaching'> {
  return { kind: 'attaching', paneId, backendWasStopped };
}

function stateFor(step: NextStep, context: TransitionContext): TabState {
  if (step.type === 'attach') return firstState(context.source, context.paneId());
  if (step.type === 'ask') return { kind: 'finished', question: step };
  return { kind: 'closed', exitCode: step.exitCode, message: step.message };
}

function afterError(error: unknown, context: TransitionContext): TabState {
  const paneId = context.paneId();
  const { failureStatus } = context.source;
  context.window.logError(error);
  if (paneId && codeOf(error) === 'Disconnected') return { kind: 'reconnecting', paneId };
  if (!paneId && failureStatus !== undefined)
    return { kind: 'closed', exitCode: failureStatus, message: messageOf(error) };
  const message = `${messageOf(error)} Press Enter to try again.`;
  const onEnter = (): Promise<NextStep> => Promise.resolve({ type: 'attach' });
  return { kind: 'finished', question: { type: 'ask', message, onEnter } };
}

/** Gives a function that waits for a fact about the terminal's size. All its calls share one time limit. */
function sizeWaiter(context: TransitionContext): (condition: () => unknown) => Promise<void> {
  const patience = AbortSignal.timeout(LAYOUT_WAIT_MS);
  return async (condition) => {
    await until(condition, [context.onDidChangeScreen], patience).catch(() => {});
    context.screen.signal.throwIfAborted();
  };
}

async function start(state: State<'starting'>, context: TransitionContext): Promise<TabState> {
  const { sizes } = context.screen;
  const waitFor = sizeWaiter(context);
  await waitFor(() => sizes.isLaidOut);
  const starting = state.start(async () => {
    // The first size that the editor reports is a column out, until the terminal has been drawn.
    await waitFor(() => sizes.size);
    return sizes.accept();
  });
  return attaching(await context.track(starting));
}

async function attach(state: State<'attaching'>, context: TransitionContext): Promise<TabState> {
  const { paneId, backendWasStopped } = state;
  const { backend, source, screen } = context;
  // A reader of every line gets no repaint, so a first picture for another size would stay.
  if (source.attach?.complete && !screen.hasShownOutput)
    await sizeWaiter(context)(() => screen.sizes.size);
  const pane = backend.current?.pane(paneId);
  if (!pane) return { kind: 'reconnecting', paneId };
  const open = (overrides?: AttachOptions): Promise<Attachment> =>
    pane.attach({ ...context.attachOptions(), ...overrides, signal: screen.signal });
  try {
    return { kind: 'live', paneId, backendWasStopped, attachment: await open() };
  } catch (error) {
    if (codeOf(error) === 'PaneNotFound') {
      const end = { reason: 'missing', exitCode: null, signal: null, stopped: false } as const;
      return { kind: 'ending', paneId, end };
    }
    if (codeOf(error) !== 'PaneShown') throw error;
    // Another window without a folder restored this pane first.
    if (source.restored && !screen.hasShownOutput) return { kind: 'closed' };
    return {
      kind: 'live',
      paneId,
      backendWasStopped,
      attachment: await open({ exclusive: false }),
    };
  }
}

async function follow(state: State<'live'>, context: TransitionContext): Promise<TabState> {
  const { paneId, attachment } = state;
  const { backend, source, screen, window } = context;
  const client = backend.current;
  for await (const item of attachment) {
    await screen.show(item);
    if (item.type === 'inputFailed' && item.code !== 'PaneFinished') window.showError(item.message);
    if (item.type !== 'end') continue;
    const { reason, exitCode, signal } = item;
    if (reason === 'failed') {
      await delay(AFTER_FAULT_MS, undefined, { signal: screen.signal });
      break;
    }
    // A backend that is stopping reports its panes as lost, and cannot revive them.
    if (backend.current !== client) break;
    if (source.attach?.complete) await screen.drained();
    const stopped = state.backendWasStopped && attachment.pane.state !== 'running';
    return { kind: 'ending', paneId, end: { reason, exitCode, signal, stopped } };
  }
  return attaching(paneId);
}

async function reconnect(
  state: State<'reconnecting'>,
  context: TransitionContext,
): Promise<TabState> {
  const { paneId } = state;
  const { backend, source, screen } = context;
  const message = 'The connection to the backend is broken. Reconnecting…';
  const timer = setTimeout(() => screen.say(message), SILENT_BREAK_MS);
  try {
    // The mirror hears of the break a moment after the attachment does.
    await delay(0);
    const isSettled = (): unknown => backend.current ?? backend.stopped;
    await until(isSettled, [backend.onDidChangeConnection], screen.signal);
  } finally {
    clearTimeout(timer);
  }
  if (backend.current) return attaching(paneId);
  if (source.failureStatus === undefined) return { kind: 'stopped', paneId };
  return { kind: 'closed', exitCode: source.failureStatus, message: 'The backend was stopped.' };
}

async function waitForBackend(
  state: State<'stopped'>,
  context: TransitionContext,
): Promise<TabState> {
  const { backend, screen } = context;
  screen.say('The backend was stopped. Press Enter to start it again.');
  const asked = await enterOr(() => backend.current, backend.onDidChangeConnection, context);
  if (asked) await backend.client();
  return attaching(state.paneId, !asked);
}

async function ask({ question }: State<'finished'>, context: TransitionContext): Promise<TabState> {
  const { backend, screen } = context;
  const paneState = (): unknown => backend.panes.get(context.paneId() ?? '')?.state;
  const before = paneState();
  const hasChanged = (): boolean => paneState() !== before;
  if (screen.sizes.size || !context.paneId()) {
    screen.say(question.message);
    if (await enterOr(hasChanged, backend.onDidChange, context))
      return stateFor(await question.onEnter(), context);
  } else {
    // The last screen is drawn for the terminal's size, so it is fetched again once there is one.
    const events = [context.onDidChangeScreen, backend.onDidChange];
    await until(() => screen.sizes.size ?? hasChanged(), events, screen.signal);
  }
  return stateFor({ type: before && !paneState() ? 'close' : 'attach' }, context);
}

/** Waits for Enter, and gives true, or for the condition. */
async function enterOr(
  condition: () => unknown,
  event: Event<unknown>,
  { onDidPressEnter, screen }: TransitionContext,
): Promise<boolean> {
  let pressed = false;
  const listener = onDidPressEnter(() => (pressed = true));
  try {
    await until(() => pressed || condition(), [onDidPressEnter, event], screen.signal);
    return pressed;
  } finally {
    listener.dispose();
  }
}
