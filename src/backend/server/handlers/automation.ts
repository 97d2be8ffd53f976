import type { SessionVariables } from '../../../protocol/attachment';
import type { AUTOMATION_METHODS } from '../../../protocol/methods/automation';
import { untilExit, untilQuiet } from '../../pane/automation/conditions';
import { sendInput, writeOnce } from '../../pane/automation/input';
import { runCommand } from '../../pane/automation/run-command';
import { untilPrompt } from '../../pane/automation/shell-prompt';
import { type TextSink, watchText } from '../../pane/automation/text-watch';
import { type Call, type Handlers, onPane } from './handler';

export const AUTOMATION_HANDLERS: Handlers<typeof AUTOMATION_METHODS> = {
  write: onPane((pane, params, { token }) => writeOnce(pane, params, token)),
  send: onPane((pane, params, { token }) => sendInput(pane, params, token)),
  wait: onPane((pane, _, { token }) => untilExit(pane, token)),
  waitForQuiet: onPane((pane, { quietMs }, { token }) => untilQuiet(pane, quietMs, token)),
  waitForPrompt: onPane((pane, _, { token }) => untilPrompt(pane, token)),
  watchText: onPane(async (pane, params, call) => {
    // Reading a finished pane from disk in one go would stall the others.
    if (!pane.program) await pane.stored.load();
    return withTextSink(call, params.channel, (sink) => watchText(pane, params, sink, call.token));
  }),
  run: onPane((pane, params, call) =>
    params.channel === undefined
      ? runCommand(pane, params, undefined, call.token)
      : withTextSink(call, params.channel, (sink) => runCommand(pane, params, sink, call.token)),
  ),
  sessionVariables: onPane(({ notes }) => ({
    variables: (notes.get('session') ?? {}) as SessionVariables,
  })),
};

async function withTextSink<T>(
  { session }: Call,
  channel: number,
  work: (sink: TextSink) => Promise<T>,
): Promise<T> {
  const release = session.channels.reserve();
  try {
    return await work({
      send: (lines) => session.notify('text', { channel, ...lines }),
      congested: () => session.congested,
    });
  } finally {
    release();
  }
}
