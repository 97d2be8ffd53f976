import { access } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { isPlainWord, portableWord } from '../../shells/quoting';
import { findShell } from '../../shells/table';

/** An absolute path alone. The editor writes a Windows one with forward slashes too. */
const PATH = /^(\/|[a-z]:\/)[^\x00-\x1f]{1,4096}$/i;

/** Keys wait behind the check, so a disk that does not answer gets no longer than this. */
const CHECK_MS = 500;

/**
 * The editor quotes a dropped file's path only for a terminal whose shell it started
 * (terminalEnvironment.ts, `preparePathForShell`). To a Pseudoterminal it sends the bare path.
 */
export function mayNeedQuoting(input: string): boolean {
  return PATH.test(input) && !isPlainWord(input);
}

/** The path as one word for this shell if such a file exists, and else the text as it is. */
export async function quoteIfFile(text: string, shell: string): Promise<string> {
  const exists = access(text).then(
    () => true,
    () => false,
  );
  if (!(await Promise.race([exists, delay(CHECK_MS, false, { ref: false })]))) return text;
  const quote = findShell(shell)?.quote;
  if (quote) return quote(text);
  return text.startsWith('/') ? portableWord(text) : `"${text}"`;
}
