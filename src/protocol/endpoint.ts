import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { type Socket, connect } from 'node:net';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { buildSchema } from './handshake';
import type { Home } from './home';
import { isPrivateDirectory } from './privacy';

/** How a backend is found. Like the handshake, this is frozen. */
const endpointSchema = v.object({
  pid: v.number(),
  /** Tells the process from a later one with the same pid. */
  identity: v.string(),
  socket: v.string(),
  secret: v.string(),
  build: buildSchema,
});
export type Endpoint = v.InferOutput<typeof endpointSchema>;

/** Each backend's record has the next number, and the highest one stands. */
export function recordPath(home: Home, generation: number): string {
  return join(home.run, `backend-${generation}.json`);
}

/** The numbers of the records that exist, highest first. */
export function generations(home: Home): number[] {
  return (existsSync(home.run) ? readdirSync(home.run) : [])
    .flatMap((name) => /^backend-(\d+)\.json$/.exec(name)?.[1] ?? [])
    .map(Number)
    .sort((a, b) => b - a);
}

/** A record that is missing, or that a power cut has torn, names no backend. */
export function readEndpoint(home: Home, generation = generations(home)[0]): Endpoint | undefined {
  if (generation === undefined) return undefined;
  try {
    return v.parse(endpointSchema, JSON.parse(readFileSync(recordPath(home, generation), 'utf8')));
  } catch {
    return undefined;
  }
}

/** Connects if something listens there. A stopped backend still counts, as the kernel accepts. */
export function dial({ socket: path }: Endpoint): Promise<Socket | undefined> {
  if (process.platform !== 'win32' && !isPrivateDirectory(dirname(path))) {
    return Promise.resolve(undefined);
  }
  return new Promise((resolve) => {
    const socket = connect(path, () => resolve(socket));
    socket.once('error', () => resolve(undefined));
  });
}
