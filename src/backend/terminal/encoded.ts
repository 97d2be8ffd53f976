/**
 * Rows are encoded as text, CR LF, CSI sequences, and OSC strings that end in BEL. These functions
 * read that form, and no other.
 */
export const BEL = 0x07;
export const LF = 0x0a;
export const CR = 0x0d;
export const ESC = 0x1b;
const OSC = 0x5d;

/** Small enough that a client can pace itself, and that one pane's replay delays no other. */
export const CHUNK_BYTES = 64 * 1024;

function sequenceEnd(data: Buffer, start: number): number {
  let at = start + 2;
  if (data[start + 1] === OSC) return data.indexOf(BEL, at) + 1 || data.length;
  while (at < data.length && data[at]! < 0x40) at++;
  return at + 1;
}

/** The text alone, with a bare line feed after each line. */
export function plainText(parts: Buffer[]): Buffer {
  const text = Buffer.allocUnsafe(parts.reduce((sum, part) => sum + part.length, 0));
  let length = 0;
  for (const part of parts) {
    for (let at = 0, end = part.length; at < end;) {
      const byte = part[at]!;
      if (byte === ESC) at = sequenceEnd(part, at);
      else {
        if (byte !== CR) text[length++] = byte;
        at++;
      }
    }
  }
  return text.subarray(0, length);
}

export function countLines(data: Buffer): number {
  let count = 0;
  for (let at = data.indexOf(LF); at >= 0; at = data.indexOf(LF, at + 1)) count++;
  return count;
}

/** The index after the first `count` lines, or the length if there are fewer. */
export function skipLines(data: Buffer, count: number): number {
  let at = 0;
  for (; count > 0 && at < data.length; count--) at = data.indexOf(LF, at) + 1 || data.length;
  return at;
}

/** Cuts between sequences and characters, into buffers of at most `CHUNK_BYTES` where it can. */
export function inChunks(data: Buffer): Buffer[] {
  const chunks: Buffer[] = [];
  while (data.length > CHUNK_BYTES) {
    let cut = CHUNK_BYTES;
    while ((data[cut]! & 0xc0) === 0x80) cut--;
    const escape = data.lastIndexOf(ESC, cut);
    const end = escape < 0 ? 0 : sequenceEnd(data, escape);
    if (end > cut) cut = escape || end;
    chunks.push(data.subarray(0, cut));
    data = data.subarray(cut);
  }
  return data.length ? [...chunks, data] : chunks;
}

export const moveTo = (x: number, y: number): string => `\x1b[${y + 1};${x + 1}H`;
