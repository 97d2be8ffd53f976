import type { Appearance, Size } from '../../protocol/terminal';
import type { AttachmentItem } from '../attachment';
import { Pacer } from './pacer';
import {
  APPEARANCE_QUERIES,
  SIZE_QUERY,
  abilityQueries,
  splitInput,
  unfinishedLength,
  withAnswer,
} from './replies';

const REPORT_FOCUS = '\x1b[?1004h';
const STOP_FOCUS_REPORTS = '\x1b[?1004l';

/** A private mode list with 1004 in it, a full reset or a soft reset. */
const SWITCH = /\x1b(?:\[\?(?:\d*;)*1004(?:;\d*)*([hl])|c|\[!p)/g;

/** Whether this output leaves focus reports on or off. Undefined if it does not touch them. */
function focusModeAfter(output: Buffer): boolean | undefined {
  if (!output.includes(ESC)) return undefined;
  let mode: boolean | undefined;
  for (const [, letter] of output.toString('latin1').matchAll(SWITCH)) mode = letter === 'h';
  return mode;
}

/** How long the rest of a reply may take. After it, what came was the Escape key. */
const ESCAPE_MS = 50;

/** Every reply begins with it. */
const ESC = 0x1b;

export interface TerminalLinkOptions {
  /** Writes to the terminal. */
  write(data: Buffer | string): void;
  /** Takes what is meant for the program: keys, pastes, and the reports that it asked for. */
  input(data: Buffer): void;
  /** With this, the terminal always reports its focus. The program hears it only if it asked. */
  focus?(focused: boolean): void;
  /** With this, the terminal's report of a new theme comes here, and does not go to the program. */
  themeChanged?(): void;
  /** For a terminal that may never answer: how long to wait for a first answer before not pacing. */
  patienceMs?: number;
}

/**
 * A client's side of its own terminal. It paces output by the terminal's answers, asks what the
 * terminal looks like, and keeps both kinds of answer out of the program's input.
 *
 *     onTerminalData((data) => link.receive(data));
 *     for await (const item of attachment) await link.show(item);
 */
export class TerminalLink {
  private readonly pacer: Pacer;
  private appearance: Appearance = {};
  private size: Size | undefined;
  /** Replays that the terminal has not got through. What they provoke is not news to the program. */
  private replays = 0;
  private arriving: 'snapshot' | 'skip' | undefined;
  private programWantsFocus = false;
  private focusReportsPaused = false;
  /** Questions about abilities that are open. One of their answers looks like a change of theme. */
  private abilityQuestions = 0;
  private hasAskedAbilities = false;
  private held = '';
  private holdTimer: NodeJS.Timeout | undefined;

  constructor(private readonly options: TerminalLinkOptions) {
    this.pacer = new Pacer((data) => options.write(data), options.patienceMs);
    if (options.focus) options.write(REPORT_FOCUS);
  }

  /** Whether a change of focus would be heard of. */
  get reportsFocus(): boolean {
    return this.options.focus !== undefined && !this.focusReportsPaused;
  }

  /** Switches off the focus reports that only the client wants. */
  pauseFocusReports(): void {
    if (!this.reportsFocus || this.programWantsFocus) return;
    this.focusReportsPaused = true;
    this.options.write(STOP_FOCUS_REPORTS);
  }

  resumeFocusReports(): void {
    if (this.focusReportsPaused) this.startFocusReports();
  }

  /** Give it every item of an attachment, and wait for it before reading the next. */
  show(item: AttachmentItem): Promise<void> | undefined {
    if (item.type === 'output') {
      const caughtUp = this.pacer.send(item.data);
      if (this.options.focus) this.keepFocusReports(item.data);
      return caughtUp;
    }
    if (item.type === 'snapshot' || item.type === 'skip') {
      if (!this.arriving) this.replays++;
      this.arriving = item.type;
      // A replay is shown whole in any case, so holding it back would only delay what follows.
      this.pacer.setFlooded(false);
    } else if (item.type === 'live' && this.arriving) {
      this.pacer.setFlooded(this.arriving === 'skip');
      this.arriving = undefined;
      this.pacer.probe(() => this.replays--);
    }
    return undefined;
  }

  /** Give it everything that the terminal sends, cut anywhere. */
  receive(data: Buffer): void {
    if (!this.held && !data.includes(ESC)) return this.options.input(data);
    clearTimeout(this.holdTimer);
    const text = this.held + data.toString('latin1');
    const end = text.length - (this.pacer.expectsAnswer ? unfinishedLength(text) : 0);
    this.held = text.slice(end);
    if (this.held) this.holdTimer = setTimeout(() => this.release(), ESCAPE_MS);
    this.sort(text.slice(0, end));
  }

  /** The terminal's colours, cell size and version, as far as it tells them. */
  async askColors(): Promise<Appearance> {
    this.options.write(APPEARANCE_QUERIES);
    await this.drained();
    return this.appearance;
  }

  /** The same, and then what the terminal can do. */
  async askAppearance(): Promise<Appearance> {
    await this.askColors();
    return this.askAbilities();
  }

  /** The second half of `askAppearance`, for a terminal that has just told its colours. */
  async askAbilities(): Promise<Appearance> {
    const queries = abilityQueries(this.appearance, !this.hasAskedAbilities);
    if (!queries) return this.appearance;
    this.hasAskedAbilities = true;
    this.abilityQuestions++;
    this.options.write(queries);
    // The answers to a later round may follow at once, and start the abilities afresh.
    return new Promise((resolve) =>
      this.pacer.probe(() => {
        this.abilityQuestions--;
        resolve(this.appearance);
      }),
    );
  }

  /** The terminal's size, if it tells it. Gives nothing once the link has been disposed of. */
  async askSize(): Promise<Size | undefined> {
    this.options.write(SIZE_QUERY);
    await this.drained();
    return this.size;
  }

  /** Returns once the terminal has dealt with everything so far, and has no answer left to give. */
  drained(): Promise<void> {
    return new Promise((resolve) => this.pacer.probe(resolve));
  }

  dispose(): void {
    clearTimeout(this.holdTimer);
    this.size = undefined;
    this.appearance = {};
    this.pacer.giveUp();
  }

  private release(): void {
    const { held } = this;
    this.held = '';
    this.sort(held);
  }

  private sort(text: string): void {
    let input = '';
    for (const piece of splitInput(text)) {
      switch (piece.type) {
        case 'keys':
          input += piece.text;
          break;
        case 'report':
          if (this.replays > 0 || (piece.theme && this.abilityQuestions > 0)) break;
          if (piece.theme && this.options.themeChanged) this.options.themeChanged();
          else input += piece.text;
          break;
        case 'focus':
          this.options.focus?.(piece.focused);
          if (this.replays === 0 && (this.programWantsFocus || !this.options.focus))
            input += piece.text;
          break;
        case 'image':
          // For a terminal that is known to show images, the backend has answered. The add-on of
          // editor 1.114 says OK too, though it is told not to answer (KittyGraphicsHandler.ts).
          if (this.replays === 0 && !this.appearance.abilities?.kittyGraphics) input += piece.text;
          break;
        case 'answer':
          this.appearance = withAnswer(this.appearance, piece.fields);
          break;
        case 'size':
          this.size = piece.size;
          break;
        case 'probe':
          this.pacer.answered();
      }
    }
    if (input) this.options.input(Buffer.from(input, 'latin1'));
  }

  private keepFocusReports(output: Buffer): void {
    const wanted = focusModeAfter(output);
    this.programWantsFocus = wanted ?? this.programWantsFocus;
    if (wanted === true) this.focusReportsPaused = false;
    if (wanted === false && !this.focusReportsPaused) this.startFocusReports();
  }

  private startFocusReports(): void {
    this.focusReportsPaused = false;
    // Switching them on provokes a report, which the program may be listening for by then.
    this.options.write(REPORT_FOCUS);
    this.replays++;
    this.pacer.probe(() => this.replays--);
  }
}
