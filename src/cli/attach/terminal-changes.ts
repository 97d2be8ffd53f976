const ESC = 0x1b;

const ON_BY_DEFAULT = new Set([7, 8, 25]);
const ALTERNATE_SCREENS = new Set([47, 1047, 1049]);
const ORIGIN_MODE = 6;
const TAB_WIDTH = 8;

const SAVE_TITLE = '\x1b[22;0t';
const RESTORE_TITLE = '\x1b[23;0t';

/** More than the title stack of any terminal holds. */
const DEEPEST_TITLES = 10;

/** What every terminal understands: no scroll region, plain ASCII text, a numeric keypad. */
const BASIC_RESET = '\x1b7\x1b[r\x1b8\x1b[0m\x1b(B\x1b)B\x0f\x1b[4l\x1b[20l\x1b>';

const STATE_CHANGE = new RegExp(
  `\\x1b(?:${[
    /\[\?(?<modes>[\d;]+)(?<value>[hl])/,
    /\[2(?<title>[23])(?:;[012])?t/,
    /(?<keyboard>\[[>=][\d;]*u)/,
    /(?<otherKeys>\[>4;\d+m)/,
    /(?<cursor>\[\d* q)/,
    /(?<tabs>H|\[[03]?g)/,
    /(?<colors>\](?:4|1[012]|104|11[012])[;\x07\x1b])/,
    /(?<titled>\][02];)/,
    /(?<link>\]8;)/,
    /(?<progress>\]9;4;)/,
    /(?<pointer>\]22;)/,
  ]
    .map(({ source }) => source)
    .join('|')})`,
  'g',
);

/** Each is sent only to a terminal that has been sent its like, since others may misread it. */
const UNDO = {
  otherKeys: '\x1b[>4m',
  cursor: '\x1b[0 q',
  colors: '\x1b]104\x07\x1b]110\x07\x1b]111\x07\x1b]112\x07',
  // A terminal with no stack of titles goes back to its default.
  titled: '\x1b]2;\x07',
  link: '\x1b]8;;\x07',
  progress: '\x1b]9;4;0\x07',
  pointer: '\x1b]22;\x07',
};

/** Pops more than any kitty keyboard stack holds. Each screen has a stack of its own. */
const PLAIN_KEYBOARD = '\x1b[<99u\x1b[=0u';

/**
 * What a pane's output has changed in the user's terminal. A full reset would undo it all, but
 * would take the user's scrollback, colours and title with it.
 */
export class TerminalChanges {
  /** Whether the output has ever changed a colour. */
  recolored = false;
  private readonly seen = new Set<string>();
  /** The private modes that are not as a terminal starts. */
  private readonly modes = new Set<number>();
  private alternate: number | undefined;
  /** The user's title lies at the bottom of the terminal's stack, under those that programs save. */
  private titles = 0;

  constructor(private readonly write: (text: string) => void) {}

  saveTitle(): void {
    this.write(SAVE_TITLE);
    this.titles++;
  }

  restoreTitle(): void {
    this.write(RESTORE_TITLE.repeat(Math.min(this.titles, DEEPEST_TITLES)));
    this.titles = 0;
  }

  /** To be called after the output has been written. */
  record(output: Buffer): void {
    if (!output.includes(ESC)) return;
    for (const { groups = {} } of output.toString('latin1').matchAll(STATE_CHANGE)) {
      if (groups.modes) {
        for (const mode of groups.modes.split(';')) this.setMode(+mode, groups.value === 'h');
      } else if (groups.title) {
        this.titles += groups.title === '2' ? 1 : -1;
        // A program that saved its title before we attached has just taken the user's instead.
        if (this.titles === 0) this.saveTitle();
      } else {
        for (const kind in groups) if (groups[kind]) this.seen.add(kind);
        this.recolored ||= groups.colors !== undefined;
      }
    }
  }

  /** Leaves the text, and as a rule the cursor, where they are on the normal screen. */
  undo({ cols, rows }: { cols: number; rows: number }): void {
    const keyboard = this.seen.has('keyboard') ? PLAIN_KEYBOARD : '';
    let text = this.alternate ? `${keyboard}\x1b[?${this.alternate}l` : '';
    // Leaving the alternate screen brings back saved modes, so the others come after it.
    text += keyboard;
    for (const mode of this.modes) text += `\x1b[?${mode}${ON_BY_DEFAULT.has(mode) ? 'h' : 'l'}`;
    if (this.seen.has('tabs')) text += defaultTabs(cols);
    text += BASIC_RESET;
    for (const [kind, undo] of Object.entries(UNDO)) if (this.seen.has(kind)) text += undo;
    // Leaving the origin mode sends the cursor to the top, above the text.
    this.write(this.modes.has(ORIGIN_MODE) ? `${text}\x1b[${rows}H` : text);
    this.seen.clear();
    this.modes.clear();
    this.alternate = undefined;
  }

  private setMode(mode: number, on: boolean): void {
    if (ALTERNATE_SCREENS.has(mode)) this.alternate = on ? mode : undefined;
    else if (on === ON_BY_DEFAULT.has(mode)) this.modes.delete(mode);
    else this.modes.add(mode);
  }
}

function defaultTabs(cols: number): string {
  const stops = Math.max(0, Math.ceil(cols / TAB_WIDTH) - 1);
  return `\x1b[3g\r${`\x1b[${TAB_WIDTH}C\x1bH`.repeat(stops)}\r`;
}
