import { PLAIN, type Style } from '../../screen/state';
import { BASIC, BG_FLAGS, COLOR, FG_FLAGS, INDEXED, RGB, UNDERLINED } from '../../screen/style';

/** xterm ignores parameters past this many. */
const MAX_PARAMETERS = 32;
const parameters = new Int32Array(MAX_PARAMETERS);

/** What a parameter clears and then sets, in the foreground and the background word. */
type Effect = readonly [clearFg: number, setFg: number, clearBg: number, setBg: number];

const EFFECTS = Array<Effect | undefined>(108).fill(undefined);
EFFECTS[0] = [-1, 0, -1, 0];
for (const [code, bit] of Object.entries({ ...FG_FLAGS, 4: UNDERLINED })) {
  EFFECTS[Number(code)] = [0, bit, 0, 0];
  if (code !== '1') EFFECTS[Number(code) + 20] = [bit, 0, 0, 0];
}
for (const [code, bit] of Object.entries(BG_FLAGS)) EFFECTS[Number(code)] = [0, 0, 0, bit];
EFFECTS[22] = [FG_FLAGS[1], 0, BG_FLAGS[2], 0];
EFFECTS[23] = [0, 0, BG_FLAGS[3], 0];
EFFECTS[39] = [COLOR, 0, 0, 0];
EFFECTS[49] = [0, 0, COLOR, 0];
for (let index = 0; index < 16; index++) {
  const code = index < 8 ? 30 + index : 82 + index;
  EFFECTS[code] = [COLOR, BASIC | index, 0, 0];
  EFFECTS[code + 10] = [0, 0, COLOR, BASIC | index];
}

/** Follows the common forms of SGR, as xterm would. */
export class SgrTracker {
  fg = 0;
  bg = 0;

  get style(): Style {
    return { ...PLAIN, fg: this.fg, bg: this.bg };
  }

  /** Applies the sequence at `start` and returns its end, or -1 if it is not one of those forms. */
  apply(data: Buffer, start: number): number {
    let count = 0;
    let value = 0;
    let at = start + 2;
    for (let byte = 0; byte !== 0x6d;) {
      byte = data[at++]!;
      if (byte >= 0x30 && byte <= 0x39) value = value * 10 + byte - 0x30;
      else if ((byte === 0x3b || byte === 0x6d) && count < MAX_PARAMETERS) {
        parameters[count++] = value;
        value = 0;
      } else return -1;
      if (value > 0xff) return -1;
    }
    let { fg, bg } = this;
    for (let index = 0; index < count; index++) {
      const code = parameters[index]!;
      if (code === 38 || code === 48) {
        const form = parameters[index + 1];
        index += form === 5 ? 2 : 4;
        if (index >= count || (form !== 5 && form !== 2)) return -1;
        let color = parameters[index]!;
        color |=
          form === 5
            ? INDEXED
            : RGB | (parameters[index - 2]! << 16) | (parameters[index - 1]! << 8);
        if (code === 38) fg = (fg & ~COLOR) | color;
        else bg = (bg & ~COLOR) | color;
        continue;
      }
      const effect = code < EFFECTS.length ? EFFECTS[code] : undefined;
      if (!effect) return -1;
      fg = (fg & ~effect[0]) | effect[1];
      bg = (bg & ~effect[2]) | effect[3];
    }
    this.fg = fg;
    this.bg = bg;
    return at;
  }
}
