import { DEFAULT_MODES, type Modes, type ScreenState } from '../screen/state';
import type { Xterm } from '../screen/xterm/xterm';

/** The modes that spoil a shell's prompt, in groups. Most make the terminal type things there. */
const GROUPS = {
  mouse: ['mouse', 'mouseEncoding'],
  focus: ['focusReports'],
  scheme: ['schemeReports'],
  otherKeys: ['otherKeys'],
  hiddenCursor: ['cursorVisible'],
} satisfies Record<string, (keyof Modes)[]>;

/** `normal` and `alternate` stand for that screen's kitty keyboard flags. */
type Group = keyof typeof GROUPS | 'normal' | 'alternate';

const CURSOR_VISIBLE = 25;

const GROUP_OF_MODE: Record<number, Group> = {
  9: 'mouse',
  1000: 'mouse',
  1002: 'mouse',
  1003: 'mouse',
  1004: 'focus',
  2031: 'scheme',
};

/**
 * Knows which modes a command turned on and, because it was killed, never turned off. They
 * are not restored to a client, until some program sets them again.
 */
export class LeftoverModes {
  /** What has been set since the command began, and what the commands before it left. */
  state: { set: Group[]; left: Group[] } = { set: [], left: [] };

  constructor(private readonly xterm: Xterm) {
    const { parser } = xterm;
    parser.registerCsiHandler({ prefix: '?', final: 'h' }, (modes) => {
      for (const mode of modes) this.note(GROUP_OF_MODE[Number(mode)]);
      return false;
    });
    parser.registerCsiHandler({ prefix: '?', final: 'l' }, (modes) =>
      this.note(modes.includes(CURSOR_VISIBLE) ? 'hiddenCursor' : undefined),
    );
    parser.registerCsiHandler({ prefix: '>', final: 'm' }, () => this.note('otherKeys'));
    for (const prefix of '>=')
      parser.registerCsiHandler({ prefix, final: 'u' }, () => this.note(this.screen));
  }

  commandStarted(): void {
    this.state.set = [];
  }

  commandEnded(): void {
    const { modes, normal, alternate } = this.xterm.state;
    const keyboard = (this.xterm.onAlternate ? alternate : normal).keyboard.at(-1);
    const isOn = (group: Group): boolean =>
      group === 'normal' || group === 'alternate'
        ? group === this.screen && keyboard !== 0
        : modes[GROUPS[group][0]!] !== DEFAULT_MODES[GROUPS[group][0]!];
    this.state = { set: [], left: [...this.state.left, ...this.state.set.filter(isOn)] };
  }

  removedFrom(state: ScreenState): ScreenState {
    for (const group of this.state.left) {
      if (group === 'normal' || group === 'alternate') {
        state = { ...state, [group]: { ...state[group], keyboard: [0] } };
      } else {
        const defaults = Object.fromEntries(
          GROUPS[group].map((name) => [name, DEFAULT_MODES[name]]),
        );
        state = { ...state, modes: { ...state.modes, ...defaults } };
      }
    }
    return state;
  }

  private get screen(): Group {
    return this.xterm.onAlternate ? 'alternate' : 'normal';
  }

  /** Returns false, so that xterm goes on to handle the sequence. */
  private note(group: Group | undefined): false {
    const { set, left } = this.state;
    if (group && !set.includes(group))
      this.state = { set: [...set, group], left: left.filter((each) => each !== group) };
    return false;
  }
}
