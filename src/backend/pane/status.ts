import { isDeepStrictEqual } from 'node:util';
import { agentNamed } from '../../agents';
import { monotonicNow } from '../../host/clock';
import type { Activity, PaneInfo, ProgramStatus } from '../../protocol/pane';
import { plainStatus, statusMessage } from '../../protocol/status';
import { portableWord } from '../../shells/quoting';
import type { Description } from '../store/description';
import type { TerminalEvent, TerminalModel } from '../terminal/types';
import { AgentTracker } from './agent-tracker';
import { nextAttention } from './attention';

const STATES = { working: 'working', waiting: 'blocked', done: 'done' } as const;

const ACTIVITIES: Record<ProgramStatus['state'], Activity | null> = {
  idle: null,
  working: 'working',
  blocked: 'waiting',
  done: 'done',
  error: 'done',
};

/** A command line that does nothing but `everpane set`, which then speaks of the next command. */
const ONLY_SETS = /^\s*(\S*\/)?everpane\s+set\s([^'"\\;&|\n]|\\.|'[^']*'|"([^"\\]|\\.)*")*;?\s*$/;

type Changes = Partial<Description>;

/**
 * Works out what a pane's program is doing: from its own reports, or else from `everpane set`, or else
 * from what a known agent shows. Each method gives the changes to make to the pane's description.
 */
export class StatusTracker {
  readonly agents: AgentTracker;
  /** How the last command could have been resumed, and when it ended, on the monotonic clock. */
  lastResumable: (Pick<Description, 'resume' | 'agent'> & { clock: number }) | undefined;
  private wasBusy = false;
  private statusAtRest: ProgramStatus | null = null;

  /** `changed` asks for another `update`. */
  constructor(description: Description, changed: () => void) {
    this.agents = new AgentTracker(description.agent, description.programStatus, changed);
  }

  /** For a shell without marks, only its processes tell when a command starts and ends. */
  afterLook(description: Description, terminal: TerminalModel, busy: boolean): Changes {
    const isNews = terminal.phase === 'none' && busy !== this.wasBusy;
    this.wasBusy = busy;
    if (!busy) this.statusAtRest = description.programStatus;
    if (!isNews) return {};
    if (busy) {
      // A job that has only just been seen may already have said something of its own.
      const isOld = this.statusAtRest !== null && description.programStatus === this.statusAtRest;
      if (isOld && /done|error/.test(terminal.statusReports.current?.state ?? ''))
        terminal.statusReports.clear();
      return { offer: null, ...(isOld && description.activity === 'done' && { activity: null }) };
    }
    terminal.statusReports.commandEnded();
    return this.agents.jobOnlySets ? {} : this.commandEnded(description);
  }

  afterEvent(description: Description, event: TerminalEvent): Changes {
    if (event.type === 'erased') {
      this.agents.learn({ topic: null });
      return { offer: null };
    }
    if (event.type === 'commandStarted') {
      this.lastResumable = undefined;
      return { offer: null, ...(description.activity === 'done' && { activity: null }) };
    }
    const ends = event.type === 'commandFinished' && !ONLY_SETS.test(event.commandLine ?? '');
    return ends ? this.commandEnded(description) : {};
  }

  commandEnded(description: Description): Changes {
    this.noteResumable(description);
    this.agents.forget();
    return { activity: description.activity === 'done' ? 'done' : null, resume: null, agent: null };
  }

  /** A pane that `isWatched` gets no mark. */
  update(description: Description, terminal: TerminalModel, isWatched: boolean): Changes {
    const { agents } = this;
    const { activity, programStatus: before, attention } = description;
    agents.update(terminal);
    if (description.agent && !agents.agent) this.noteResumable(description);
    const declared = activity ? plainStatus(STATES[activity], 'set') : undefined;
    const programStatus = terminal.statusReports.current ?? declared ?? agents.inferred ?? null;
    const { agent } = agents;
    if (isDeepStrictEqual(programStatus, before)) return { agent };
    const [was, message] = [before, programStatus].map((each) => each && statusMessage(each));
    if (programStatus?.state === before?.state && message === was) return { agent, programStatus };
    // A question that has been answered needs nobody. An agent may have rung for it as well.
    const isOver =
      programStatus?.state === 'working' ||
      (before?.state === 'blocked' && (attention?.message === was || attention?.reason === 'bell'));
    const left = isOver ? null : attention;
    const mark = message && !isWatched && nextAttention(left, { reason: 'notification', message });
    return { agent, programStatus, attention: mark || left };
  }

  private noteResumable(description: Description): void {
    const { resume, agent } = description;
    if (resumeCommand(description)) this.lastResumable = { resume, agent, clock: monotonicNow() };
  }
}

/** The command that takes up what the pane is doing: one that a client has set, or else its agent's. */
export function resumeCommand({ resume, agent }: Description): string | null {
  const entry = agentNamed(agent?.name);
  if (resume || !entry || !agent?.command || !agent.interactive) return resume;
  const args = [...entry.resume(agent.conversation ?? undefined), ...agent.flags];
  return [agent.command, ...args.map(portableWord)].join(' ');
}

/** The fields of `PaneInfo` that say what its program is doing. A finished pane keeps only an outcome. */
export function describeStatus(
  description: Description,
  isRunning: boolean,
): Pick<PaneInfo, 'activity' | 'programStatus' | 'attention' | 'agent' | 'resume'> {
  const { programStatus: status, attention, agent } = description;
  const activity = status && ACTIVITIES[status.state];
  const holds = isRunning || activity === 'done';
  const isMarkStale = !holds && status !== null && attention?.message === statusMessage(status);
  return {
    attention: isMarkStale ? null : attention,
    activity: holds ? activity : null,
    programStatus: holds ? status : null,
    agent: agent && { name: agent.name, topic: agent.topic },
    resume: resumeCommand(description),
  };
}
