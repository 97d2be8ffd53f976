import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import type { Readable, Writable } from 'node:stream';
import { Debounce } from '../../common/debounce';
import { portableWord } from '../../shells/quoting';
import { trySignal } from '../processes/signals';

/*
 * A call on a network mount that has died never returns. On the event loop it would freeze every
 * pane. In the thread pool or a worker it would hold that thread for good, and Node waits for its
 * threads before it exits. Only another process can be left behind, and `sh` is the cheapest one.
 */

/** Questions come in bursts, as when a pane starts or a window is restored. */
const IDLE_MS = 2000;

/** Healthy helpers answer in well under a millisecond, so more are needed only beside stuck ones. */
const QUEUE_MS = 50;

/** One `sh` that answers one question at a time. */
class HelperShell {
  readonly exited: Promise<void>;
  private readonly child: ChildProcessByStdio<Writable, Readable, null>;
  private readonly endOfAnswer = randomUUID();
  private output = '';
  private onAnswer: ((answer: string | undefined) => void) | undefined;

  constructor() {
    this.child = spawn('/bin/sh', [], {
      env: { LC_ALL: 'C' },
      stdio: ['pipe', 'pipe', 'ignore'],
      // Its own group, so that its subshells can be ended with it.
      detached: true,
    });
    this.exited = new Promise((resolve, reject) => {
      this.child.once('close', () => resolve()).once('error', reject);
    });
    this.child.stdin.on('error', () => {});
    this.child.stdout.setEncoding('utf8').on('data', (text: string) => {
      this.output += text;
      if (!this.output.endsWith(this.endOfAnswer)) return;
      this.onAnswer?.(this.output.slice(0, -this.endOfAnswer.length));
      this.output = '';
    });
  }

  /** Gives nothing if there is no answer in time. */
  ask(script: string, timeoutMs: number): Promise<string | undefined> {
    let timer: NodeJS.Timeout;
    const answer = new Promise<string | undefined>((resolve) => {
      this.onAnswer = resolve;
      // After a long turn of the event loop, timers run before input that came in time.
      timer = setTimeout(() => setImmediate(resolve, undefined), timeoutMs);
    });
    this.child.stdin.write(`{ ${script}\n} </dev/null; printf %s ${this.endOfAnswer}\n`);
    return Promise.race([answer, this.exited.then(() => undefined)]).finally(() =>
      clearTimeout(timer),
    );
  }

  end(): void {
    this.child.stdin.end();
    if (this.child.pid && this.child.exitCode === null) trySignal(-this.child.pid, 'SIGKILL');
  }
}

const idle: HelperShell[] = [];
const endIdle = new Debounce(IDLE_MS, () => idle.splice(0).forEach((helper) => helper.end()));

/** The questions under way, and those whose helper is stuck beyond even SIGKILL. */
const questions = new Map<string, Promise<string | undefined>>();

let lastQuestion: Promise<unknown> = Promise.resolve();

/**
 * Runs a script that finds a path in `$path`, and gives its output, or nothing if the path does not
 * answer in time. Those who ask the same share one helper, so a dead path cannot pile them up.
 */
export function askAbout(
  path: string,
  script: string,
  timeoutMs: number,
): Promise<string | undefined> {
  const question = `path=${portableWord(path)}\n${script}`;
  let answer = questions.get(question);
  if (!answer) {
    answer = takeTurn().then(() => ask(question, timeoutMs));
    lastQuestion = answer.catch(() => {});
    questions.set(question, answer);
  }
  return answer;
}

/** A short wait for the question before keeps a burst from starting a process for each. */
function takeTurn(): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, QUEUE_MS);
    void lastQuestion.then(() => resolve(clearTimeout(timer)));
  });
}

async function ask(question: string, timeoutMs: number): Promise<string | undefined> {
  const forget = (): void => void questions.delete(question);
  try {
    const helper = idle.pop() ?? new HelperShell();
    const answer = await helper.ask(question, timeoutMs);
    if (answer === undefined) {
      helper.end();
      helper.exited.then(forget, forget);
      return undefined;
    }
    forget();
    idle.push(helper);
    endIdle.restart();
    return answer;
  } catch (error) {
    forget();
    throw error;
  }
}
