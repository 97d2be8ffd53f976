import type { Argument, Command, Option } from 'commander';
import { printable } from '../../common/text';
import { withRunningBackend } from '../with-client';

/** A person is waiting at a prompt, so a backend that is stopped gets little time. */
const TIMEOUT_MS = 2000;

/**
 * What can stand in place of the last word, which may be unfinished or empty. It follows from the
 * declarations of the commands, where a value called PANE takes a pane.
 */
export async function candidatesFor(cli: Command, words: string[]): Promise<string[]> {
  const [name, ...before] = words.slice(0, -1);
  const current = words.at(-1) ?? '';
  const command = cli.commands.find((each) => each.name() === name);
  if (name === undefined && current.startsWith('-')) return flagsOf(cli);
  if (name === undefined || name === 'help') return cli.commands.map((each) => each.name());
  if (!command || before.includes('--')) return [];

  const joined = command.options.find(({ long }) => current.startsWith(`${long}=`));
  if (joined)
    return (await valuesOf(joined, joined.flags)).map((value) => `${joined.long}=${value}`);

  let awaitsValue: Option | undefined;
  let position = 0;
  for (const word of before) {
    const option = command.options.find(({ long, short }) => word === long || word === short);
    if (!awaitsValue && !word.startsWith('-')) position++;
    awaitsValue = option?.required ? option : undefined;
  }
  if (awaitsValue) return valuesOf(awaitsValue, awaitsValue.flags);
  if (current.startsWith('-')) return flagsOf(command);
  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[position] ?? (last?.variadic ? last : undefined);
  return argument ? valuesOf(argument, argument.name()) : [];
}

function flagsOf(command: Command): string[] {
  return command
    .createHelp()
    .visibleOptions(command)
    .flatMap(({ long }) => long ?? []);
}

async function valuesOf({ argChoices }: Option | Argument, label: string): Promise<string[]> {
  if (!/\bPANE\b/.test(label)) return argChoices ?? [];
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const panes = (await withRunningBackend((client) => client.list(), { signal })) ?? [];
  const isUsable = (name: string): boolean =>
    name === printable(name) && panes.filter((pane) => pane.name === name).length === 1;
  return panes.map(({ id, name }) => (name !== null && isUsable(name) ? name : id));
}
