import type { Command } from 'commander';
import { attachCommand } from './attach';
import { closeCommand } from './close';
import { doctorCommand } from './doctor';
import { eventsCommand } from './events';
import { lsCommand } from './ls';
import { newCommand } from './new';
import { notifyCommand } from './notify';
import { readCommand } from './read';
import { resizeCommand } from './resize';
import { reviveCommand } from './revive';
import { runCommand } from './run';
import { searchCommand } from './search';
import { sendCommand } from './send';
import { shutdownCommand } from './shutdown';
import { signalCommand } from './signal';
import { statusCommand } from './status';
import { waitCommand } from './wait';

/** Every command, in the order of the help. */
export const COMMANDS: ((cli: Command) => void)[] = [
  newCommand,
  lsCommand,
  attachCommand,
  sendCommand,
  readCommand,
  runCommand,
  waitCommand,
  searchCommand,
  resizeCommand,
  signalCommand,
  notifyCommand,
  eventsCommand,
  reviveCommand,
  closeCommand,
  statusCommand,
  doctorCommand,
  shutdownCommand,
];
