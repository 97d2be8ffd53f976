/** Decides what becomes of each whole sequence: passed on, cut down, answered here, or dropped. */
import type { Size } from '../../protocol/terminal';
import { clip } from '../../protocol/text';

export interface Verdicts {
  pass(sequence: string): void;
  /** It asks for a reply, so no client may see it. */
  ask(sequence: string): void;
}

/** Longer than any tab or window can show. */
const MAX_TITLE = 1024;
/** Twice what browsers have long taken. Every row of a link repeats it in the history. */
export const MAX_LINK = 4096;
/** Any other string but a clipboard write or an image. The longest real ones are command lines. */
const MAX_OSC = 128 * 1024;

/** Every CSI sequence that some terminal answers, without its introducer. */
const CSI_QUERY = new RegExp(
  `^(?:${[
    '[>=]?[\\d;:]*c', // device attributes
    '\\??[\\d;:]*(?:n|\\$p)', // status, cursor position, modes
    '>[\\d;:]*q', // version
    '\\?[\\d;:]*[ugmS]', // kitty keyboard, key format, key modifiers, graphics
    '0*(?:1[1345689]|2[01])(?:[;:][\\d;:]*)?t', // window, cell and title reports
    '[\\d;:]*(?:x|\\$[uw]|&u|\\*y|"v|[\'#]\\||#R)', // parameters, state, checksum, extent, locator
  ].join('|')})$`,
);
const WELL_FORMED = /^[<-?]?[\d;:]*[ -/]*[@-~]$/;

/** The counts that xterm loops over, each with the most that can make a difference. */
const COUNT_LIMITS: Record<string, (size: Size) => number> = {
  L: ({ rows }) => rows,
  M: ({ rows }) => rows,
  S: ({ rows }) => rows,
  T: ({ rows }) => rows,
  '^': ({ rows }) => rows,
  I: ({ cols }) => cols,
  Z: ({ cols }) => cols,
  b: ({ cols, rows }) => cols * rows,
};

/** The final bytes that need `vetCsi` even when only digits and separators come before them. */
export const SUSPECT_FINALS = new Uint8Array(0x80);
for (const final of [...'cntx', ...Object.keys(COUNT_LIMITS)])
  SUSPECT_FINALS[final.charCodeAt(0)] = 1;

export function vetCsi(body: string, size: Size, verdicts: Verdicts): void {
  if (!WELL_FORMED.test(body)) return;
  if (CSI_QUERY.test(body)) return verdicts.ask(`\x1b[${body}`);
  const final = body.slice(-1);
  const limit = COUNT_LIMITS[final]?.(size) ?? Infinity;
  verdicts.pass(parseInt(body, 10) > limit ? clamp(body, limit) : `\x1b[${body}`);
}

const clamp = (body: string, limit: number): string => `\x1b[${body.replace(/\d+/, `${limit}`)}`;

/** Queries that only other terminals answer, by their OSC number. */
const OSC_QUERIES: Record<number, RegExp> = {
  21: /=\?(;|$)/, // kitty's colours
  22: /^\?/, // pointer shape
  50: /^\?/, // font
  52: /^[^;]*;\?(;|$)/, // clipboard
  60: /^/, // xterm's allowed, disallowed and allowable features
  61: /^/,
  62: /^/,
  99: /^[^;]*\bp=(\?|alive)/, // kitty's notifications
  1337: /^(Report|Capabilities)/, // iTerm2
};

/** `head` is the introducer without its ESC and, except for OSC, all up to the final byte. */
export function vetString(head: string, payload: string, end: string, verdicts: Verdicts): void {
  const sequence = `\x1b${head}${payload}${end}`;
  if (head === ']') vetOsc(payload, end, verdicts);
  else if (/^P[\d;:]*(\$q|\+[qQ])$/.test(head)) verdicts.ask(sequence);
  else if (head === '_G' && /^([^;]*,)?a=q/.test(payload)) verdicts.ask(sequence);
  else verdicts.pass(sequence);
}

function vetOsc(payload: string, end: string, verdicts: Verdicts): void {
  const osc = (text: string): string => `\x1b]${text}${end}`;
  const match = /^(\d+)(?:;|$)/.exec(payload);
  if (!match) return;
  const code = Number(match[1]);
  const data = payload.slice(match[0].length);
  if (OSC_QUERIES[code]?.test(data)) return verdicts.ask(osc(payload));
  if (code <= 2 && data.length > MAX_TITLE)
    return verdicts.pass(osc(`${code};${clip(data, MAX_TITLE)}`));
  // The text of a link that is too long must not join the link before it.
  if (code === 8 && data.length > MAX_LINK) return verdicts.pass(osc('8;;'));
  const bulky = code === 52 || (code === 1337 && data.startsWith('File'));
  if (data.length > MAX_OSC && !bulky) return;
  const isColor = code === 4 || code === 5 || (code >= 10 && code <= 19);
  if (!isColor || !data.includes('?')) return verdicts.pass(osc(payload));

  // One string can both set colours and ask for them, so it is taken apart.
  const slots = data.split(';');
  const step = code < 10 ? 2 : 1;
  for (let at = 0; at + step <= slots.length && (step === 2 || code + at <= 19); at += step) {
    const value = slots[at + step - 1];
    const one = osc(step === 2 ? `${code};${slots[at]};${value}` : `${code + at};${value}`);
    if (value === '?') verdicts.ask(one);
    else verdicts.pass(one);
  }
}
