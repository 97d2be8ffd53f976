import { type Layout, groupOf, slotOf, tabsOf } from './layout';

/** One group of the editor area, without Everpane's terminals. */
export interface EditorColumn {
  column: number;
  /** How many other editors it has. */
  others: number;
  /** Which of those it shows, if it shows one. */
  front: number | undefined;
  isActive: boolean;
}

/** What the editor shows. */
export interface EditorState {
  layout: Layout;
  columns: EditorColumn[];
  /** Tabs with another icon or colour than their panes have. Only a new terminal can change those. */
  outdated: string[];
  /** Tabs that cannot be given a new terminal, and so cannot move: tasks, and those without a pane. */
  fixed: string[];
  /** Columns that an interrupted plan has opened tabs in, and has not put in order. */
  unfinishedColumns: number[];
  hasDeadTerminals: boolean;
  /** Splitting a tab shows it, and would open a panel that is closed. */
  maySplit: boolean;
  /** The person is at work in a file, which a new tab would cover. */
  isEditing: boolean;
}

/** A step that opens a terminal for a tab closes the one that the tab had. Nothing else moves a tab. */
export type Step =
  | { type: 'openInColumn'; tab: string; column: number }
  /** Adds groups at the panel's end. Tabs in `standby` are on screen, if at all, only in passing. */
  | { type: 'openInPanel'; groups: string[][]; standby: string[] }
  | { type: 'split'; tab: string; beside: string }
  | { type: 'close'; tabs: string[] }
  /** Closes the terminals that an earlier extension host left behind. */
  | { type: 'closeDeadTerminals' }
  /** Puts a column's tabs in this order. Null stands for the next of its other editors. */
  | { type: 'arrangeColumn'; column: number; order: (string | null)[] }
  /** Shows a tab, or the column's other editor with this index among those. */
  | { type: 'showInColumn'; column: number; editor: string | number }
  | { type: 'activateColumn'; column: number }
  /** Makes a tab the panel's active terminal, without opening a panel that is closed. */
  | { type: 'showInPanel'; tab: string }
  | { type: 'activate'; tab: string; focus: boolean };

/**
 * The steps that make the editor show the wanted layout. The editor area comes first, since
 * arranging it moves the focus, and the active terminal comes last, so that nothing takes the focus
 * from it. With `reveal`, a person has asked to see the active terminal, even in a closed panel.
 */
export function planSteps(wanted: Layout, editor: EditorState, reveal = false): Step[] {
  const { layout: shown, outdated, fixed, isEditing } = editor;
  const slots = wanted.editors
    .filter(({ tab }) => !slotOf(shown, tab) || outdated.includes(tab))
    .filter(({ tab }) => !fixed.includes(tab) && !isEditing)
    .sort((a, b) => a.column - b.column || a.index - b.index || 0);
  const open = slots.map(({ tab, column }): Step => ({ type: 'openInColumn', tab, column }));
  const changed = new Set([...editor.unfinishedColumns, ...slots.map(({ column }) => column)]);
  const arrange = isEditing ? [] : planColumns(wanted, changed, editor.columns);
  const panel = planPanel(wanted, editor);
  // The editor closes a group or a panel that loses its last terminal, so closing follows opening.
  const steps: Step[] = editor.hasDeadTerminals
    ? [...open, ...panel, { type: 'closeDeadTerminals' }, ...arrange]
    : [...open, ...arrange, ...panel];
  const unwanted = tabsOf(shown).filter((tab) => !tabsOf(wanted).includes(tab));
  if (unwanted.length > 0) steps.push({ type: 'close', tabs: unwanted });

  const movesActive = (step: Step): boolean =>
    step.type === 'openInPanel'
      ? step.groups.flat().some((tab) => tabsOf(shown).includes(tab))
      : step.type !== 'close';
  // Closing a terminal can make another the active one, even while this one keeps the focus.
  const left = unwanted.length > 0 && wanted.focused ? { ...shown, active: undefined } : shown;
  return [...steps, ...planActive(wanted, steps.some(movesActive) ? undefined : left, reveal)];
}

/** The tabs that a step opens, closes or may seem to move. */
export function tabsChangedBy(step: Step): string[] {
  if (step.type === 'openInPanel') return step.groups.flat();
  if (step.type === 'close') return step.tabs;
  return step.type === 'openInColumn' || step.type === 'split' ? [step.tab] : [];
}

/**
 * The editor can add a group only at the panel's end. So groups are kept for as long as they are in
 * the wanted order, and from the first that is not, all are opened anew.
 */
function planPanel(wanted: Layout, editor: EditorState): Step[] {
  const isMovable = (tab: string): boolean => !editor.fixed.includes(tab);
  const missing = wanted.panel.filter((group) => group.some(isMovable));
  const steps: Step[] = [];
  for (const present of editor.layout.panel) {
    const group = missing[0] ?? [];
    if (!present.some((tab) => group.includes(tab))) continue;
    const splits = planSplits(group, present, editor);
    if (splits.length > 0 && !editor.maySplit) break;
    steps.push(...splits);
    missing.shift();
  }
  if (missing.length === 0) return steps;
  const groups = missing.map((group) => group.filter(isMovable));
  const inFront = groupOf(wanted, wanted.front);
  const standby = inFront.length > 0 ? groups.flat().filter((tab) => !inFront.includes(tab)) : [];
  return [...steps, { type: 'openInPanel', groups, standby }];
}

/** A split opens to the right of its neighbour, so for a new first tab the old first one moves over. */
function planSplits(wanted: string[], present: string[], editor: EditorState): Step[] {
  let order = present.filter((tab) => wanted.includes(tab));
  let previous: string | undefined;
  const steps: Step[] = [];
  for (const tab of wanted.filter((one) => !editor.fixed.includes(one))) {
    const isInPlace = order.indexOf(tab) > (previous ? order.indexOf(previous) : -1);
    if (!isInPlace || editor.outdated.includes(tab)) {
      const beside = isInPlace ? tab : (previous ?? order[0]!);
      steps.push({ type: 'split', tab, beside });
      if (!isInPlace)
        order = order.flatMap((one) => (one === beside ? [one, tab] : one === tab ? [] : [one]));
    }
    previous = tab;
  }
  return steps;
}

/** The steps that put these columns in order, and bring forward what each of them is to show. */
function planColumns(wanted: Layout, changed: Set<number>, columns: EditorColumn[]): Step[] {
  const steps: Step[] = [];
  for (const column of changed) {
    const slots = wanted.editors.filter((slot) => slot.column === column);
    const { others = 0, front } = columns.find((one) => one.column === column) ?? {};
    const order = Array<string | null>(others).fill(null);
    let next = 0;
    for (const { tab, index } of slots.sort((a, b) => a.index - b.index || 0)) {
      next = Math.min(Math.max(index, next), order.length);
      order.splice(next++, 0, tab);
    }
    steps.push({ type: 'arrangeColumn', column, order });
    const editor = slots.find((slot) => slot.front)?.tab ?? front;
    if (editor !== undefined) steps.push({ type: 'showInColumn', column, editor });
  }
  // Showing a terminal that has the focus already does not make its column the active one.
  const focused = wanted.focused ? slotOf(wanted, wanted.active) : undefined;
  const active = focused ?? columns.find((one) => one.isActive);
  if (steps.length > 0 && active) steps.push({ type: 'activateColumn', column: active.column });
  return steps;
}

/**
 * The steps that give back the panel's front terminal, the active terminal and the focus. Without
 * `shown`, earlier steps may have changed them all.
 */
function planActive(wanted: Layout, shown: Layout | undefined, reveal: boolean): Step[] {
  const { front, active, focused } = wanted;
  const opensPanel = front === active && (focused || reveal);
  const steps: Step[] = [];
  if (front && front !== shown?.front && !opensPanel)
    steps.push({ type: 'showInPanel', tab: front });
  const isAsWanted =
    active === shown?.active && (!front || front === shown?.front) && (!focused || shown?.focused);
  // Activating a terminal shows it, so one that a file covers cannot be made the active one.
  if (active && (opensPanel || slotOf(wanted, active)?.front) && (reveal || !isAsWanted))
    steps.push({ type: 'activate', tab: active, focus: focused });
  return steps;
}

/**
 * The moves that turn one order of a column into another, each a tab and its new index. Only the
 * named tabs move, each to just after whatever is to come before it.
 */
export function planMoves<Tab>(current: (Tab | null)[], wanted: (Tab | null)[]): [Tab, number][] {
  const order = [...current];
  const moves: [Tab, number][] = [];
  let next = 0;
  for (const tab of wanted) {
    if (tab === null) {
      next = order.includes(null, next) ? order.indexOf(null, next) + 1 : order.length;
      continue;
    }
    const from = order.indexOf(tab);
    if (from < 0) continue;
    const to = from < next ? next - 1 : next;
    order.splice(to, 0, ...order.splice(from, 1));
    if (to !== from) moves.push([tab, to]);
    next = to + 1;
  }
  return moves;
}
