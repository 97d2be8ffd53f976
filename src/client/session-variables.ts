import type { SessionVariables } from '../protocol/attachment';

/** Each names a part of one login, and is dead after it. The ssh-agent is followed by a link instead. */
const NAMES = [
  'DISPLAY',
  'WAYLAND_DISPLAY',
  'XAUTHORITY',
  'SSH_CONNECTION',
  'SSH_CLIENT',
  'SSH_TTY',
  'KRB5CCNAME',
];

/** This process's values. Null stands for a variable that it does not have. */
export function sessionVariables(): SessionVariables {
  return Object.fromEntries(NAMES.map((name) => [name, process.env[name] ?? null]));
}
