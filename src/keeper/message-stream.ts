import type { Duplex } from 'node:stream';

/** A message is the length of its JSON and of its data (4 bytes each, big-endian), then both. */
const HEADER_BYTES = 8;

export function encodeMessage(message: object, ...data: Buffer[]): Buffer {
  const json = JSON.stringify(message);
  const jsonBytes = Buffer.byteLength(json);
  const dataBytes = data.reduce((sum, part) => sum + part.length, 0);
  const frame = Buffer.allocUnsafe(HEADER_BYTES + jsonBytes + dataBytes);
  frame.writeUInt32BE(jsonBytes, 0);
  frame.writeUInt32BE(dataBytes, 4);
  let at = HEADER_BYTES + frame.write(json, HEADER_BYTES);
  for (const part of data) at += part.copy(frame, at);
  return frame;
}

/** Calls back with each message. One that is malformed, or longer than `maxBytes`, ends the stream. */
export function readMessages<Message>(
  stream: Duplex,
  receive: (message: Message, data: Buffer) => void,
  maxBytes = Infinity,
): void {
  let parts: Buffer[] = [];
  let held = 0;
  let needed = HEADER_BYTES;
  // An error is followed by `close`, which is what the stream's owner acts on.
  stream.on('error', () => {});
  stream.on('data', (chunk: Buffer) => {
    parts.push(chunk);
    held += chunk.length;
    while (held >= needed && !stream.destroyed) {
      const bytes = parts.length === 1 ? parts[0]! : Buffer.concat(parts);
      const dataStart = HEADER_BYTES + bytes.readUInt32BE(0);
      const end = dataStart + bytes.readUInt32BE(4);
      if (end > maxBytes) return void stream.destroy();
      if (held < end) {
        [parts, needed] = [[bytes], end];
        return;
      }
      [parts, held, needed] = [held > end ? [bytes.subarray(end)] : [], held - end, HEADER_BYTES];
      const message = parseObject(bytes.toString('utf8', HEADER_BYTES, dataStart));
      if (message) receive(message as Message, bytes.subarray(dataStart, end));
      else stream.destroy();
    }
  });
}

function parseObject(json: string): object | null {
  try {
    const value: unknown = JSON.parse(json);
    return typeof value === 'object' ? value : null;
  } catch {
    return null;
  }
}
