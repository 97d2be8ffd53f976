/**
 * Extensions that prepare new terminals wait a few seconds for shell integration, then type. No
 * event says that they are done.
 */
const WATCH_MS = 6000;

/** What `Terminal.sendText` sends. A key is one character or an escape sequence. */
const WHOLE_LINES = /^[^\x1b].*\r$/s;

export interface InputContext {
  /** The terminal has replied to a first question, and so has said whether it has the focus. */
  hasAnswered: boolean;
  hasFocus: boolean;
  /** The pane is running a job, as against waiting at its prompt. */
  busy: boolean;
  bracketsPastes: boolean;
  isOnAlternate: boolean;
}

/**
 * Keeps what other extensions type into each new terminal out of a restored pane's program. The
 * editor passes `sendText` and a paste to a Pseudoterminal alike, so only circumstances tell them apart.
 */
export class InputGuard {
  private readonly deadline = performance.now() + WATCH_MS;
  private personTyped = false;

  private get isWatching(): boolean {
    return !this.personTyped && performance.now() < this.deadline;
  }

  admits(input: Buffer, context: InputContext): boolean {
    const { hasAnswered, hasFocus, busy, bracketsPastes, isOnAlternate } = context;
    if (!WHOLE_LINES.test(input.toString())) {
      this.personTyped ||= hasFocus && input[0] !== 0x1b;
      return true;
    }
    if (!hasAnswered) return false;
    // A paste needs the focus, and would be bracketed if the program asked. In a full-screen program
    // a line is a string of commands, so there the doubt goes the other way.
    const mayBePaste = hasFocus && !bracketsPastes && !isOnAlternate;
    return !this.isWatching || !busy || mayBePaste;
  }
}
