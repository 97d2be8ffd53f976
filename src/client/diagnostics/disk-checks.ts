import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf, messageOf } from '../../protocol/errors';
import { SET_ASIDE } from '../../host/state-directory';
import type { Check } from './types';

/** Room for a runtime copy and a few full histories. */
const LOW_MEGABYTES = 50;

/** Only a write tells of a quota, or of a file system that has turned read-only. */
export const checkDisk: Check = ({ home }) => {
  const subject = 'disk';
  const elsewhere = 'or set EVERPANE_HOME to a private directory on another disk.';
  let directory = home.root;
  while (!existsSync(directory) && directory !== dirname(directory)) directory = dirname(directory);
  const probe = join(directory, `.everpane-probe-${randomUUID()}`);
  try {
    writeFileSync(probe, Buffer.alloc(4096), { flag: 'wx', mode: 0o600 });
  } catch (error) {
    const full = codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT';
    const cause = full ? 'the disk is full' : messageOf(error).replace(/, \w+ '.*/s, '');
    const message = `Cannot write in ${directory}: ${cause}. No history is saved, and no backend can start.`;
    const remedy = `${full ? 'Free some space' : 'Make it writable'}, ${elsewhere}`;
    return [{ subject, level: 'problem', message, remedy }];
  } finally {
    if (existsSync(probe)) rmSync(probe);
  }
  const { bavail, bsize } = statfsSync(directory);
  const megabytes = Math.floor((bavail * bsize) / 2 ** 20);
  const message = `${megabytes} MB are free.`;
  return megabytes < LOW_MEGABYTES
    ? [{ subject, level: 'warning', message, remedy: `Free some space, ${elsewhere}` }]
    : [{ subject, level: 'ok', message }];
};

/** Damage that an earlier backend found, of which the present one does not warn. */
export const checkSetAside: Check = ({ home, backend }) => {
  const warnings = backend.kind === 'answering' ? backend.status.warnings : [];
  const panes = existsSync(home.panes) ? readdirSync(home.panes) : [];
  return [home.root, ...panes.map((id) => join(home.panes, id))]
    .map((directory) => join(directory, SET_ASIDE))
    .filter((aside) => existsSync(aside) && !warnings.some((each) => each.message.includes(aside)))
    .map((aside) => ({
      subject: 'damaged',
      level: 'warning',
      message: `Damaged files have been set aside in ${aside}.`,
      remedy: 'Take what text you need from them, and delete that directory.',
    }));
};
