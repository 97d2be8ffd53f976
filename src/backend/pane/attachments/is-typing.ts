/** What a terminal sends by itself, or when the pointer merely passes over it. */
const REPORT = new RegExp(
  [
    /\x1b\[[IO]/, // focus
    /\x1b\[<(?:3[2-9]|[45]\d|6[0-3]);\d+;\d+[Mm]/, // motion, in the SGR encoding
    /\x1b\[M[@-_][^]{2}/, // motion, in the legacy encoding
    /\x1b\[[?>][\d;]*[cnuR]/, // device attributes, status, colour scheme, keyboard flags
    /\x1b\[(?:\d+;\d+R|\dn|\??[\d;]+\$y|\d+(?:;\d+)+t)/, // cursor, status, mode, window size
    /\x1b[\]P_][^\x07\x1b]*(?:\x07|\x1b\\)/, // colours and other strings
    /\x1b\[[\d:]+;\d+:3(?:;[\d:]+)?[u~A-HPQS]/, // a key's release, under the kitty protocol
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

/** Reports come in small pieces, so anything longer is a paste. */
const LONGEST_REPORTS = 4096;

/** Whether a person acted, as against a terminal that reported something. */
export function isTyping(input: Buffer): boolean {
  if (input[0] !== 0x1b || input.length > LONGEST_REPORTS) return input.length > 0;
  return input.toString('latin1').replace(REPORT, '') !== '';
}
