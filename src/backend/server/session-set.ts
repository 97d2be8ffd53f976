import type { Socket } from 'node:net';
import type { BackendEvent } from '../../protocol/events';
import { LIMITS } from '../../protocol/limits';
import type { BackendServices } from './handlers/handler';
import { Session } from './session';

export interface SessionSetListener {
  connectionsChanged(): void;
  /** A client's call or attachment has ended, or the client has gone. */
  wentQuiet(): void;
}

/** Every client's connection. */
export class SessionSet {
  private readonly sessions = new Set<Session>();

  constructor(
    private readonly backend: BackendServices,
    private readonly secret: string,
    private readonly listener: SessionSetListener,
  ) {}

  get count(): number {
    return this.sessions.size;
  }

  accept(socket: Socket): void {
    // Connections that prove nothing make room for new ones, and so can keep no client out.
    const strangers = [...this.sessions].filter(
      ({ handshake, wire }) => !handshake.proven && !wire.socket.destroyed,
    );
    if (strangers.length >= LIMITS.connections) strangers[0]?.wire.socket.destroy();
    const session: Session = new Session(socket, this.backend, this.secret, {
      provenCount: () => [...this.sessions].filter(({ handshake }) => handshake.proven).length,
      wentQuiet: () => this.listener.wentQuiet(),
      closed: () => {
        this.sessions.delete(session);
        this.listener.connectionsChanged();
        this.listener.wentQuiet();
      },
    });
    this.sessions.add(session);
    this.listener.connectionsChanged();
  }

  publish(event: BackendEvent): void {
    for (const session of this.sessions) session.publish(event);
  }

  /** For how long no client has had anything open that the end of this backend would break. */
  quietMs(): number {
    return Math.min(...[...this.sessions].map((session) => session.quietMs()));
  }
}
