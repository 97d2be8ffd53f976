import { isDeepStrictEqual } from 'node:util';
import type { ProgramRequest, PtySize } from '../../keeper/protocol';
import type { EverpaneError } from '../../protocol/errors';
import { type Appearance, type Size, pixelSize } from '../../protocol/terminal';
import type { LogReader } from './log-reader';

/** The kernel keeps a size in pixels in 16 bits. */
const MOST_PIXELS = 0xffff;

export type Answered = (error: EverpaneError | undefined, result?: string) => void;

/** A resize takes the `SizeLease`. */
type LinkRequest = Exclude<ProgramRequest, { type: 'resize' }>;

/** One program that the keeper holds: its log, and the requests that act on it. */
export class ProgramLink {
  closed = false;

  constructor(
    readonly run: number,
    readonly log: LogReader,
    readonly send: (request: LinkRequest, answered?: Answered, input?: Buffer) => void,
    /** Called when no more of the program's log is wanted. */
    private readonly forget: () => void,
  ) {}

  ask(request: LinkRequest): Promise<string | undefined> {
    return new Promise((resolve, reject) =>
      this.send(request, (error, result) => (error ? reject(error) : resolve(result))),
    );
  }

  /** Reads the log no further. */
  close(): void {
    this.closed = true;
    this.log.stop();
    this.forget();
  }
}

/** The one way to resize a program's PTY. */
export class SizeLease {
  /** How many resizes have been asked for, and have not yet come back in the program's log. */
  private unconfirmed = 0;
  private requested: PtySize | undefined;

  constructor(private readonly send: (size: PtySize) => void) {}

  get pending(): boolean {
    return this.unconfirmed > 0;
  }

  /** `current` is the pane's size now. The appearance gives the size in pixels. */
  resize(current: Size, wanted: Size, appearance: Appearance | undefined): void {
    const size = ptySize(wanted, appearance);
    if (isDeepStrictEqual(size, this.requested ?? ptySize(current))) return;
    this.requested = size;
    this.unconfirmed++;
    this.send(size);
  }

  /** A resize has come in the log. It may be one that an earlier backend asked for. */
  confirm(): void {
    this.unconfirmed = Math.max(0, this.unconfirmed - 1);
  }
}

export function ptySize(size: Size, appearance: Appearance = {}): PtySize {
  const { width, height } = pixelSize(appearance, size) ?? { width: 0, height: 0 };
  return {
    cols: size.cols,
    rows: size.rows,
    width: Math.min(width, MOST_PIXELS),
    height: Math.min(height, MOST_PIXELS),
  };
}
