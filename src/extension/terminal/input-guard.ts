import { log } from '../log';

/** Extensions that prepare new terminals wait a few seconds for shell integration, then type. */
const WATCH_MS = 6000;

/** What `sendText` sends. A key is one character or an escape sequence, and so begins a paste. */
const WHOLE_LINE = /^[^\x1b].*\r$/s;

/** Keeps what other extensions type into each new terminal out of a restored pane's program. */
export class InputGuard {
  private readonly deadline = Date.now() + WATCH_MS;
  private personTyped = false;

  /** `answered` says whether the terminal has replied to anything: no person is quicker than that. */
  admits(input: Buffer, { answered, busy }: { answered: boolean; busy: boolean }): boolean {
    if (answered && (this.personTyped || Date.now() > this.deadline)) return true;
    const line = WHOLE_LINE.test(input.toString());
    if (answered && !(line && busy)) {
      this.personTyped = !line;
      return true;
    }
    log.info('Ignored text that was sent to a terminal while it was being restored.');
    return false;
  }
}
