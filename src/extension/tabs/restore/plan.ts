import { type Layout, groupOf, panelFrontOf } from '../layout/layout';

/** One group of the editor area, without Everpane's terminals. */
export interface EditorColumn {
  column: number;
  /** How many other editors it has. */
  others: number;
  /** Which of those it shows, if it shows one. */
  front: number | undefined;
  isActive: boolean;
}

/** What the editor shows before any tab is restored. */
export interface EditorState {
  columns: EditorColumn[];
  hasDeadTerminals: boolean;
}

export type Step =
  | { type: 'openInColumn'; pane: string; column: number }
  /** Opens the panel's groups. Panes in `standby` are on screen, if at all, only in passing. */
  | { type: 'openInPanel'; groups: string[][]; standby: string[] }
  /** Closes the terminals that an earlier extension host left behind. */
  | { type: 'closeDeadTerminals' }
  /** Puts a column's tabs in this order. Null stands for the next of its other editors. */
  | { type: 'arrangeColumn'; column: number; order: (string | null)[] }
  | { type: 'showInColumn'; column: number; index: number }
  | { type: 'activateColumn'; column: number }
  /** Makes a pane the panel's active terminal, without opening a panel that is closed. */
  | { type: 'showInPanel'; pane: string }
  | { type: 'activate'; pane: string; focus: boolean };

/**
 * The steps that give a window a stored layout. The editor area comes first, since arranging it
 * moves the focus, and the active terminal comes last, so that nothing takes the focus from it.
 */
export function planRestore(layout: Layout<string>, editor: EditorState): Step[] {
  const { panel: groups, editors } = layout;
  const front = panelFrontOf(layout);
  const standby = front ? groups.flat().filter((id) => !groupOf(layout, front).includes(id)) : [];
  const openPanel: Step[] = groups.length > 0 ? [{ type: 'openInPanel', groups, standby }] : [];
  const openEditors = editors.map(({ tab, column }): Step => {
    return { type: 'openInColumn', pane: tab, column };
  });
  const arrange = planEditorArea(layout, editor.columns);
  // The editor closes a group or a panel that loses its last terminal, so dead ones go after all is open.
  const rest: Step[] = editor.hasDeadTerminals
    ? [...openPanel, { type: 'closeDeadTerminals' }, ...arrange]
    : [...arrange, ...openPanel];
  return [...openEditors, ...rest, ...planActive(layout)];
}

/** The steps that put open tabs in order, and bring forward what each column showed. */
export function planEditorArea(
  layout: Pick<Layout<string>, 'editors'>,
  columns: EditorColumn[],
): Step[] {
  const steps: Step[] = [];
  for (const column of new Set(layout.editors.map((slot) => slot.column))) {
    const slots = layout.editors.filter((slot) => slot.column === column);
    const { others = 0, front } = columns.find((one) => one.column === column) ?? {};
    const order = Array<string | null>(others).fill(null);
    let next = 0;
    for (const { tab, index } of slots) {
      next = Math.min(Math.max(index, next), order.length);
      order.splice(next++, 0, tab);
    }
    const ownFront = slots.find((slot) => slot.front);
    const otherIndexes = [...order.keys()].filter((index) => order[index] === null);
    const index = ownFront ? order.indexOf(ownFront.tab) : otherIndexes[front ?? -1];
    steps.push({ type: 'arrangeColumn', column, order });
    if (index !== undefined) steps.push({ type: 'showInColumn', column, index });
  }
  const active = columns.find((one) => one.isActive);
  if (steps.length > 0 && active) steps.push({ type: 'activateColumn', column: active.column });
  return steps;
}

/** The steps that give back the panel's front terminal, the active terminal and the focus. */
export function planActive(layout: Layout<string>): Step[] {
  const { active, focused } = layout;
  const front = panelFrontOf(layout);
  const steps: Step[] = [];
  if (front && !(focused && front === active)) steps.push({ type: 'showInPanel', pane: front });
  // Activating a terminal shows it, so one that a file covers cannot be made the active one.
  const isVisible = layout.editors.some((slot) => slot.tab === active && slot.front);
  if (active && (isVisible || (focused && front === active)))
    steps.push({ type: 'activate', pane: active, focus: focused });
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
