import type { Command } from 'commander';

type Declare = (cli: Command) => void;

/** Every command, in the order of the help. */
const COMMANDS: Record<string, () => Promise<Declare>> = {
  new: async () => (await import('./new')).newCommand,
  ls: async () => (await import('./ls')).lsCommand,
  attach: async () => (await import('./attach')).attachCommand,
  send: async () => (await import('./send')).sendCommand,
  read: async () => (await import('./read')).readCommand,
  run: async () => (await import('./run')).runCommand,
  wait: async () => (await import('./wait')).waitCommand,
  search: async () => (await import('./search')).searchCommand,
  commands: async () => (await import('./commands')).commandsCommand,
  resize: async () => (await import('./resize')).resizeCommand,
  signal: async () => (await import('./signal')).signalCommand,
  notify: async () => (await import('./notify')).notifyCommand,
  set: async () => (await import('./set')).setCommand,
  events: async () => (await import('./events')).eventsCommand,
  env: async () => (await import('./env')).envCommand,
  revive: async () => (await import('./revive')).reviveCommand,
  restart: async () => (await import('./restart')).restartCommand,
  close: async () => (await import('./close')).closeCommand,
  status: async () => (await import('./status')).statusCommand,
  doctor: async () => (await import('./doctor')).doctorCommand,
  'restart-backend': async () => (await import('./restart-backend')).restartBackendCommand,
  shutdown: async () => (await import('./shutdown')).shutdownCommand,
  mcp: async () => (await import('./mcp')).mcpCommand,
  completion: async () => (await import('./completion')).completionCommand,
};

/** Declares the command of this name, so that no other is loaded, or else all of them. */
export async function declareCommands(cli: Command, name = ''): Promise<void> {
  // Completion offers the other commands.
  const isEnough = Object.hasOwn(COMMANDS, name) && name !== 'completion';
  for (const load of isEnough ? [COMMANDS[name]!] : Object.values(COMMANDS)) (await load())(cli);
}
