import { resolve } from 'node:path';
import { z } from 'zod';
import type { CommandResult, Pane, PaneInfo } from '../../client';
import { enclosingPane, startingDirectory } from '../../client/program';
import { parsePattern } from '../../client/text/pattern';
import { clip } from '../../common/text';
import { layered } from '../../host/environment';
import { SYSTEM } from '../../host/system';
import { defaultShell } from '../../host/user';
import { EverpaneError, codeOf } from '../../protocol/errors';
import { statusWord, wishOf } from '../../protocol/status';
import { commandFlags } from '../../shells/starting';
import { findShell } from '../../shells/table';
import { MOST_CHARACTERS, type Tool, type ToolCall, bounded, tool } from './tool';

/** Until a person's tab sets the size. It is wide, so that programs cut few lines short. */
const SIZE = { cols: 120, rows: 40 };
const FIELD_LENGTH = 300;
const IDLE_MS = 2000;
const MOST_HITS = 100;

/**
 * No agent can leave a pager. Everpane's scripts see to that again after the user's start-up files,
 * where `EVERPANE_FOR_AGENT` also has them keep the agent's commands out of the history file.
 */
const NO_PAGER = { PAGER: 'cat', GIT_PAGER: 'cat' };

const READS = { readOnlyHint: true, openWorldHint: false };
/** Whatever is typed or started can do all that the user can. */
const ACTS = { readOnlyHint: false, destructiveHint: true, openWorldHint: true };

const pane = z.string().describe("The pane's id or name.");
// Many hosts give up on a call after 60 seconds.
const timeout = z.number().positive().max(3600).default(30).describe('Seconds to wait.');

const listPanes = tool('list_panes', {
  title: 'List panes',
  description:
    'Lists the panes, one JSON object a line, newest last: name, state, directory, the running ' +
    'command, and what its program is doing or asks for.',
  input: {},
  annotations: READS,
  async run(_, { client, scope }) {
    const { panes } = await scope.look(client);
    const own = enclosingPane(client.home);
    const lines = panes.map((each) => describe(each, each.id === own ? { youRunInIt: true } : {}));
    return bounded(lines.join('\n')) || 'There are no panes.';
  },
});

/** Hosts make several calls at once. Starts take turns, so that each sees the names of those before it. */
let lastStart: Promise<unknown> = Promise.resolve();

const startPane = tool('start_pane', {
  title: 'Start a pane',
  description:
    'Starts a command in a new pane, and returns at once. It keeps running after you have finished. ' +
    'With no command it starts a shell, for run_command. If a running pane already has the name, ' +
    'nothing is started and that pane is given. Use wait_for_pane to learn when a server is ready.',
  input: {
    command: z
      .string()
      .min(1)
      .optional()
      .describe("A command line for the user's shell, such as npm run dev."),
    name: z.string().min(1).optional().describe("A short name, shown on the pane's tab."),
    cwd: z.string().optional().describe("The directory. The default is the workspace's."),
  },
  annotations: ACTS,
  run(input, call) {
    const started = lastStart.then(() => findOrStart(input, call));
    lastStart = started.catch(() => {});
    return started;
  },
});

const runCommand = tool('run_command', {
  title: 'Run a command in a shell',
  description:
    "Types a command at the prompt of a pane's shell, and gives its output and exit code. The shell " +
    'keeps its directory and variables. It types nothing if the shell is busy or the user has half ' +
    'typed something. After the timeout the command goes on running.',
  input: { pane, command: z.string().min(1), timeout },
  annotations: ACTS,
  async run(input, call) {
    const target = await paneFor(input, call);
    return withinTimeout(target, input.timeout, call, async (signal) => {
      return outcome(await target.run(input.command, { signal }));
    });
  },
});

const readPane = tool('read_pane', {
  title: 'Read a pane',
  description: `Gives a pane's screen as text, or its last lines. At most the last ${MOST_CHARACTERS} characters are given.`,
  input: {
    pane,
    lines: z
      .int()
      .min(1)
      .max(10_000)
      .optional()
      .describe('This many of the last lines, history included.'),
  },
  annotations: READS,
  async run(input, call) {
    const target = await paneFor(input, call);
    const text = await (input.lines
      ? target.history({ last: input.lines, signal: call.signal })
      : target.screen());
    return bounded(text) || '[The pane is empty.]';
  },
});

const listCommands = tool('list_commands', {
  title: 'List commands',
  description:
    "Lists the commands that a pane's shell has run, one JSON object a line, newest last.",
  input: { pane },
  annotations: READS,
  async run(input, call) {
    const commands = await (await paneFor(input, call)).commands({ withoutCleared: true });
    const lines = commands.map(({ index, commandLine, cwd, exitCode, endedAt }) =>
      jsonOf({ index, commandLine, cwd, exitCode, unfinished: endedAt === null || null }),
    );
    return bounded(lines.join('\n')) || 'No command has been recorded.';
  },
});

const readCommand = tool('read_command', {
  title: "Read a command's output",
  description: "Gives the exit code and the output of one command that a pane's shell has run.",
  input: {
    pane,
    index: z.int().default(-1).describe('From list_commands. -1 is the last one that finished.'),
  },
  annotations: READS,
  async run({ index, ...input }, call) {
    const target = await paneFor(input, call);
    const command = await target.commandOutput(index, {
      signal: call.signal,
      withoutCleared: true,
    });
    return `Command: ${clip(command.commandLine ?? 'unknown', FIELD_LENGTH)}\n${outcome(command)}`;
  },
});

const searchPanes = tool('search_panes', {
  title: 'Search panes',
  description:
    "Finds text in the panes' history and screens, and gives each line as ID:LINE:TEXT. Case " +
    `matters only if the text has a capital letter. It gives the last ${MOST_HITS} lines that match.`,
  input: {
    text: z.string().min(1),
    regex: z.boolean().optional().describe('Take the text as a JavaScript regular expression.'),
    pane: pane.optional().describe('Search only the pane with this id or name.'),
  },
  annotations: READS,
  async run({ text, regex, pane }, { client, scope, signal }) {
    const panes = pane ? [await scope.find(client, pane)] : (await scope.look(client)).panes;
    const lines: string[] = [];
    let hits = 0;
    for (const { id } of panes) {
      for await (const hit of client.search(text, { regex, pane: id, signal })) {
        const from = Math.max(0, hit.index - FIELD_LENGTH / 2);
        lines.push(`${id}:${hit.line}:${clip(hit.text.slice(from), FIELD_LENGTH)}`);
        if (++hits > MOST_HITS) lines.shift();
      }
    }
    if (hits > MOST_HITS) lines.unshift(`[${hits - MOST_HITS} earlier lines match too.]`);
    return bounded(lines.join('\n')) || 'Nothing matches.';
  },
});

const sendInput = tool('send_input', {
  title: 'Type into a pane',
  description:
    'Types text, and then presses keys, in whatever runs in a pane. To answer a question, give ' +
    'if_screen too, so that nothing is typed if the question has gone. Read the pane to see the result.',
  input: {
    pane,
    text: z.string().optional().describe('Typed as it is. It does not press Enter.'),
    paste: z
      .boolean()
      .optional()
      .describe('Send the text as a paste, as text with several lines needs.'),
    keys: z.array(z.string()).optional().describe('Such as Enter, Escape, Tab, Up, y or ctrl+c.'),
    if_screen: z
      .string()
      .optional()
      .describe('Type only if the screen matches this JavaScript regular expression.'),
  },
  annotations: ACTS,
  async run({ text, paste, keys, if_screen: ifScreen, ...input }, call) {
    if (!text && !keys?.length) throw new EverpaneError('InvalidArgument', 'Give text or keys.');
    const target = await paneFor(input, call);
    const pattern = ifScreen === undefined ? undefined : parsePattern(ifScreen, 'm');
    await target.send({ text, paste, keys, ifScreen: pattern, signal: call.signal });
    return 'Sent.';
  },
});

const waitForPane = tool('wait_for_pane', {
  title: 'Wait for a pane',
  description:
    'Waits for a line that matches a pattern, or else for what "until" names. Use it in place of ' +
    'sleeping. After the timeout it gives the screen.',
  input: {
    pane,
    pattern: z
      .string()
      .optional()
      .describe('A JavaScript regular expression, tried on each line, past or to come.'),
    only_new: z
      .boolean()
      .optional()
      .describe('With a pattern, ignore the lines that are there already.'),
    until: z
      .enum(['exit', 'prompt', 'idle'])
      .optional()
      .describe(
        "The pane's program ends (the default); its shell is back at the prompt; output pauses for two seconds.",
      ),
    timeout,
  },
  annotations: READS,
  async run({ pattern, only_new: onlyNew, until, ...input }, call) {
    if (pattern !== undefined && until) {
      throw new EverpaneError('InvalidArgument', 'Give either "pattern" or "until".');
    }
    const target = await paneFor(input, call);
    return withinTimeout(target, input.timeout, call, async (signal) => {
      if (pattern !== undefined) {
        const from = onlyNew ? 'now' : 'run';
        return bounded(await target.waitFor(parsePattern(pattern), { from, signal }));
      }
      if (until === 'prompt') await target.waitForPrompt({ signal });
      else if (until === 'idle') await target.waitForIdle(IDLE_MS, { signal });
      else await target.wait({ signal });
      return `${describe(await target.info())}\n${bounded(await target.screen())}`;
    });
  },
});

const closePane = tool('close_pane', {
  title: 'Close a pane',
  description:
    "Ends a pane's program, and erases the pane with its history. This cannot be undone. To stop " +
    'a command and keep its output, send ctrl+c instead.',
  input: { pane },
  annotations: { ...ACTS, openWorldHint: false },
  async run(input, call) {
    await (await paneFor(input, call)).close();
    return 'Closed.';
  },
});

/** None of them attaches or resizes, so none can take the lease. */
export const TOOLS: Tool[] = [
  listPanes,
  startPane,
  runCommand,
  readPane,
  listCommands,
  readCommand,
  searchPanes,
  sendInput,
  waitForPane,
  closePane,
];

async function findOrStart(
  { command, name, cwd: given = '.' }: { command?: string; name?: string; cwd?: string },
  { client, scope }: ToolCall,
): Promise<string> {
  const cwd = given.startsWith('~') ? startingDirectory(given) : resolve(scope.directory, given);
  const { own, workspace } = await scope.look(client, cwd);
  const running = own.findLast((each) => each.name === name && each.state !== 'exited');
  const shell = defaultShell(layered(process.env));
  const started = await client.spawn({
    ...(command
      ? {
          program: shell,
          args: argumentsToRun(shell, command),
          env: NO_PAGER,
        }
      : { env: { ...NO_PAGER, EVERPANE_FOR_AGENT: '1' } }),
    cwd,
    size: SIZE,
    name,
    // After a reboot, the pane is lost, or holds only a shell in place of its program.
    ensure: running !== undefined,
    workspace: running?.workspace ?? workspace,
  });
  const info = await started.info();
  return describe(info, info.pid === running?.pid ? { alreadyRunning: true } : {});
}

/**
 * Only an interactive shell reads the files that set up the user's PATH. It then makes way for a plain
 * one, since it would print notices of jobs and of its exit.
 */
function argumentsToRun(shell: string, command: string): string[] {
  const plain = [...commandFlags(shell), command];
  const line = plain[0] === '-c' && findShell(shell)?.commandLine?.([shell, ...plain]);
  return line ? [...(SYSTEM.startsLoginShells ? ['-l'] : []), '-i', '-c', `exec ${line}`] : plain;
}

function outcome({ exitCode, output, truncated }: CommandResult): string {
  const lost = truncated
    ? "[The start of the output was cleared, or has left the pane's history.]\n"
    : '';
  return `Exit code: ${exitCode ?? 'unknown'}\n${lost}${bounded(output)}`;
}

async function paneFor(input: { pane: string }, { client, scope }: ToolCall): Promise<Pane> {
  return client.pane((await scope.find(client, input.pane)).id);
}

/** A timeout is an answer and not an error, since the agent may well choose to wait on. */
async function withinTimeout(
  target: Pane,
  seconds: number,
  call: ToolCall,
  work: (signal: AbortSignal) => Promise<string>,
): Promise<string> {
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), seconds * 1000);
  call.signal.addEventListener('abort', () => stop.abort());
  try {
    return await work(call.signal.aborted ? call.signal : stop.signal);
  } catch (error) {
    if (codeOf(error) !== 'Cancelled' || call.signal.aborted) throw error;
    const fate = (error as EverpaneError).accepted === 0 ? 'run' : 'stopped';
    return `Timed out after ${seconds} s. Nothing was ${fate}. The screen now:\n${bounded(await target.screen())}`;
  } finally {
    clearTimeout(timer);
  }
}

function describe(info: PaneInfo, notes = {}): string {
  const { id, name, state, exitCode, signal, cwd, title, busy, commandLine } = info;
  const program = [info.program, ...info.args].join(' ');
  const fields = { id, name, state, exitCode, signal, cwd, title, program, busy, commandLine };
  return jsonOf({ ...fields, activity: statusWord(info), attention: wishOf(info), ...notes });
}

/** One line of JSON, without the fields that are empty. */
function jsonOf(fields: object): string {
  return JSON.stringify(fields, (_, value: unknown) =>
    typeof value === 'string' ? clip(value, FIELD_LENGTH) || undefined : (value ?? undefined),
  );
}
