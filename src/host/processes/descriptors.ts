import { readFileSync, readdirSync } from 'node:fs';
import { ifReadable } from '../system-files';

const O_CLOEXEC = 0o2000000;

/**
 * The descriptors, past the standard three, that a child of this process would inherit. Node keeps
 * back only the first sixteen or so, which misses a script's `200>lock` and the pipe of a `>(tee)`.
 * On macOS and Windows a child gets none.
 */
export function inheritableDescriptors(): number[] {
  return ifReadable(() => readdirSync('/proc/self/fd').map(Number))?.filter(isInheritable) ?? [];
}

function isInheritable(descriptor: number): boolean {
  // Another thread may close a descriptor at any moment.
  const info = ifReadable(() => readFileSync(`/proc/self/fdinfo/${descriptor}`, 'latin1'));
  const flags = /^flags:\s*(\d+)/m.exec(info ?? '')?.[1];
  return descriptor > 2 && flags !== undefined && !(parseInt(flags, 8) & O_CLOEXEC);
}
