/** Reads the size of a picture from its first bytes, or from its sixel data. */

export interface Pixels {
  width: number;
  height: number;
}

/** A JPEG is a row of segments, of which a "start of frame" has the size. */
function jpegSize(file: Buffer): Pixels | undefined {
  for (let at = 2; at + 9 <= file.length && file[at] === 0xff; at += 2 + file.readUInt16BE(at + 2))
    if (file[at + 1] === 0xc0 || file[at + 1] === 0xc2)
      return { width: file.readUInt16BE(at + 7), height: file.readUInt16BE(at + 5) };
  return undefined;
}

function webpSize(file: Buffer): Pixels {
  const kind = file.toString('latin1', 15, 16);
  if (kind === 'X')
    return { width: file.readUIntLE(24, 3) + 1, height: file.readUIntLE(27, 3) + 1 };
  if (kind !== 'L')
    return { width: file.readUInt16LE(26) & 0x3fff, height: file.readUInt16LE(28) & 0x3fff };
  const bits = file.readUInt32LE(21);
  return { width: (bits & 0x3fff) + 1, height: ((bits >>> 14) & 0x3fff) + 1 };
}

/** The formats that the editor can show: PNG, JPEG, GIF and, in newer ones, WebP, QOI and AVIF. */
export function fileSize(file: Buffer): Pixels | undefined {
  if (file.length < 32) return undefined;
  const start = file.toString('latin1', 0, 16);
  const bigEndian = (at: number): Pixels => ({
    width: file.readUInt32BE(at),
    height: file.readUInt32BE(at + 4),
  });
  if (start.startsWith('\x89PNG')) return bigEndian(16);
  if (start.startsWith('\xff\xd8\xff')) return jpegSize(file);
  if (start.startsWith('GIF8'))
    return { width: file.readUInt16LE(6), height: file.readUInt16LE(8) };
  if (start.startsWith('qoif')) return bigEndian(4);
  if (start.startsWith('WEBPVP8', 8)) return webpSize(file);
  const extents = start.startsWith('ftypavi', 4) ? file.subarray(0, -12).indexOf('ispe') : -1;
  return extents < 0 ? undefined : bigEndian(extents + 8);
}

/**
 * `data` follows the `q` of a sixel image. Its raster attributes give the size if it has them;
 * otherwise each band is six pixels high, and the last as high as its lowest pixel.
 */
export function sixelHeight(data: string): number {
  const declared = Number(/^"\d*;\d*;\d+;(\d+)/.exec(data)?.[1]);
  if (declared) return declared;
  let bands = 0;
  let bits = 0;
  let height = 0;
  for (let at = 0; at < data.length; at++) {
    const code = data.charCodeAt(at);
    if (code === 0x2d) [bands, bits] = [bands + 1, 0];
    else if (code >= 0x3f && code <= 0x7e) {
      bits |= code - 0x3f;
      height = 6 * bands + 32 - Math.clz32(bits);
    }
  }
  return height;
}
