import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { EverpaneError } from '../../../src/protocol/errors';
import { FrameDecoder, FrameKind, encodeFrame } from '../../../src/protocol/frames';
import { FUZZ_OPTIONS, fuzzParameters } from '../../support/fuzz';

const LIMIT = 300;

const frames = fc.array(
  fc.record({
    kind: fc.constantFrom(...Object.values(FrameKind)),
    channel: fc.integer({ min: 0, max: 0xffff_ffff }),
    body: fc.uint8Array({ maxLength: LIMIT, size: 'max' }).map((bytes) => Buffer.from(bytes)),
  }),
);
const readSizes = fc.array(fc.integer({ min: 1, max: 2 * LIMIT }), { minLength: 1 });

function encode(all) {
  return Buffer.concat(all.map(({ kind, channel, body }) => encodeFrame(kind, channel, body)));
}

function decode(bytes: Buffer, sizes: number[]) {
  const found = [];
  const decoder = new FrameDecoder(LIMIT, (frame) => found.push(frame));
  try {
    for (let at = 0, turn = 0; at < bytes.length; turn++) {
      decoder.push(bytes.subarray(at, (at += sizes[turn % sizes.length])));
    }
  } catch (error) {
    expect(error).toBeInstanceOf(EverpaneError);
    return { found, refused: true };
  }
  return { found, refused: false };
}

describe('however a stream is cut into reads', FUZZ_OPTIONS, () => {
  test('its frames arrive whole and in order', () => {
    const property = fc.property(frames, readSizes, (sent, sizes) => {
      expect(decode(encode(sent), sizes)).toEqual({ found: sent, refused: false });
    });
    fc.assert(property, fuzzParameters(200));
  });

  test('a garbled one gives only frames that are in it, and the same verdict', () => {
    const changes = fc.array(fc.tuple(fc.oneof(fc.nat(8), fc.nat()), fc.nat(255)));
    const property = fc.property(frames, changes, readSizes, (sent, changed, sizes) => {
      const bytes = encode(sent);
      for (const [at, byte] of changed) bytes[at % bytes.length] = byte;
      const result = decode(bytes, sizes);
      expect(result).toEqual(decode(bytes, [Infinity]));
      const again = encode(result.found);
      expect(again.equals(bytes.subarray(0, again.length))).toBe(true);
      expect(result.found.filter(({ body }) => body.length > LIMIT)).toEqual([]);
    });
    fc.assert(property, fuzzParameters(200));
  });
});
