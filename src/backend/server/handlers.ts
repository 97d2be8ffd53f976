import type { CancellationToken } from 'vscode-jsonrpc/node';
import { cancelled } from '../../protocol/errors';
import type { MethodName, Params, Result } from '../../protocol/methods';
import { parseSignal } from '../../protocol/signals';
import type { Backend } from '../backend';
import type { Pane } from '../pane/pane';
import { runCommand } from '../pane/run-command';
import { PAGE_BYTES, watchText } from '../pane/text-watch';
import { waitForExit, writeInput } from '../pane/waiting';
import type { Session } from './session';

export interface Call {
  backend: Backend;
  session: Session;
  token: CancellationToken;
}

/** A method whose result is null may return nothing. */
type Answer<M extends MethodName> = Result<M> extends null ? null | void : Result<M>;

type Handlers = {
  [M in MethodName]: (params: Params<M>, call: Call) => Answer<M> | Promise<Answer<M>>;
};

function onPane<P extends { pane: string }, R>(
  handle: (pane: Pane, params: P, call: Call) => R,
): (params: P, call: Call) => R {
  return (params, call) => handle(call.backend.registry.find(params.pane), params, call);
}

/** What each request does. The compiler holds this table to the protocol's. */
export const HANDLERS: Handlers = {
  hello: ({ challenge }, { session }) => session.greeting.hello(challenge),
  authenticate({ proof, build }, { backend, session }) {
    session.greeting.authenticate(proof);
    return backend.admit(session, build);
  },

  status: (_, { backend }) => backend.status(),
  configure: (settings, { backend }) => backend.configure(settings),
  shutdown: ({ force }, { backend }) => backend.lifetime.requestStop(force),
  list(_, { backend: { registry } }) {
    registry.prune();
    return registry.all.filter((pane) => !pane.closing || pane.program).map((pane) => pane.info());
  },
  subscribe: (_, { session }) => session.subscribe(),

  spawn: (params, { backend }) => backend.registry.spawn(params),
  revive: (params, { backend }) => backend.registry.revive(params),
  update: (params, { backend }) => backend.registry.update(params),
  info: onPane((pane) => pane.info()),
  attach: onPane((pane, { channel, ...options }, { session, token }) => {
    if (token.isCancellationRequested) throw cancelled();
    session.channels.attach(channel, pane, options);
    return pane.info();
  }),
  write: onPane((pane, { data }, { token }) => writeInput(pane, data, token)),
  resize: onPane((pane, { size }) => {
    pane.running();
    pane.audience.lend(size, (lease) => pane.resize(lease));
  }),
  signal: onPane((pane, { signal, target }) => pane.running().signal(parseSignal(signal), target)),
  wait: onPane((pane, _, { token }) => waitForExit(pane, token)),
  close: ({ pane }, { backend }) => backend.registry.close(pane),
  clear: onPane((pane) => pane.clear()),

  screen: onPane(({ terminal }) => ({ data: terminal.screenText() })),
  // The first piece is the reset, which would wipe the scrollback of whoever prints this.
  snapshot: onPane(({ terminal }, { lines = Infinity }) => ({
    data: Buffer.concat(terminal.snapshot(lines).slice(1)),
  })),
  text: onPane(({ terminal }, { from }) => {
    const range = terminal.textRange();
    return { ...range, ...terminal.text(from, range.end, PAGE_BYTES) };
  }),
  watchText: onPane((pane, { channel, from }, { session, token }) => {
    const send = (data: Buffer): void => session.notify('text', { channel, data });
    return watchText(pane, from, { send, congested: () => session.congested }, token);
  }),
  run: onPane((pane, { command }, { token }) => runCommand(pane, command, token)),
  notify: onPane((pane, { message }) => {
    pane.mark({ reason: 'notification', message: message.trim() || 'Needs attention' });
    pane.info();
  }),
  dismissAttention: onPane((pane) => {
    pane.change({ attention: null });
    pane.info();
  }),
};
