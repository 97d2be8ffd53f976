import type { Server, Socket } from 'node:net';
import { prove, randomToken, sameProof } from '../host/ipc/proof';
import { listenPrivately } from '../host/ipc/socket-path';
import type { BackendSupervisor } from './backend-supervisor';
import { encodeMessage, readMessages } from './message-stream';
import type { ControlRequest } from './protocol';

/** A client says two short things here and leaves, so a stranger gets little room or time. */
const LIMITS = { messageBytes: 16 * 1024, connections: 64, connectionMs: 10_000 };

/** Where a client reaches the keeper when the backend does not answer. It gives no access to any pane. */
export class ControlSocket {
  private server: Server | undefined;

  constructor(private readonly supervisor: BackendSupervisor) {}

  listen(path: string, secret: string): void {
    this.server?.close();
    this.server = listenPrivately(path, (socket) => this.serve(socket, secret));
    this.server.maxConnections = LIMITS.connections;
    // Programs run on without this socket, and the next backend asks for it again.
    this.server.on('error', (error) => console.error(`The keeper cannot listen: ${error.message}`));
  }

  private serve(socket: Socket, secret: string): void {
    const challenge = randomToken();
    const deadline = setTimeout(() => socket.destroy(), LIMITS.connectionMs);
    socket.once('close', () => clearTimeout(deadline));
    const receive = (request: ControlRequest): void => {
      if (request.type === 'hello' && socket.bytesWritten === 0) {
        const proof = prove(secret, 'keeper', String(request.challenge));
        socket.write(encodeMessage({ type: 'hello', proof, challenge }));
      } else if (
        'proof' in request &&
        sameProof(String(request.proof), prove(secret, 'client', challenge))
      ) {
        if (request.type === 'restart') this.supervisor.restart(request.command);
        else if (request.type === 'check') this.supervisor.check(request.command);
        else return void socket.destroy();
        socket.end(encodeMessage({ type: 'done' }));
      } else {
        socket.destroy();
      }
    };
    readMessages(socket, receive, LIMITS.messageBytes);
  }
}
