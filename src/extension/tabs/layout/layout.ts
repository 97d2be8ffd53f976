/** A tab in the editor area. */
export interface EditorSlot<Tab = string> {
  tab: Tab;
  column: number;
  /** Its position among all the editors of its column, files included. */
  index: number;
  /** It is the editor that its column shows. */
  front: boolean;
}

/** Where a window's tabs are, usually by their keys. It is a value: each function below gives a new one. */
export interface Layout<Tab = string> {
  /** The panel's groups from the top, each with its splits from the left. */
  panel: Tab[][];
  editors: EditorSlot<Tab>[];
  /** The panel's active terminal, if that is one of these tabs. */
  front?: Tab;
  /** The window's active terminal, if that is one of these tabs. */
  active?: Tab;
  /** The active terminal has the keyboard's focus. */
  focused: boolean;
}

export function emptyLayout<Tab = string>(): Layout<Tab> {
  return { panel: [], editors: [], front: undefined, active: undefined, focused: false };
}

export function tabsOf<Tab>({ panel, editors }: Layout<Tab>): Tab[] {
  return [...panel.flat(), ...editors.map(({ tab }) => tab)];
}

/** The tabs that share the panel with this one, itself included. It is empty for one elsewhere. */
export function groupOf<Tab>(layout: Layout<Tab>, tab: Tab | undefined): Tab[] {
  return layout.panel.find((group) => tab !== undefined && group.includes(tab)) ?? [];
}

export function slotOf<Tab>(
  layout: Pick<Layout<Tab>, 'editors'>,
  tab?: Tab,
): EditorSlot<Tab> | undefined {
  return layout.editors.find((slot) => slot.tab === tab);
}

/** Replaces each tab, and drops those for which there is no replacement. */
export function mapLayout<From, To>(
  layout: Layout<From>,
  replace: (tab: From) => To | undefined,
): Layout<To> {
  const replaceAll = (tabs: From[]): To[] => tabs.map(replace).filter((tab) => tab !== undefined);
  const panel = layout.panel.map(replaceAll).filter((group) => group.length > 0);
  const editors = layout.editors.flatMap((slot) =>
    replaceAll([slot.tab]).map((tab) => ({ ...slot, tab })),
  );
  const [front] = replaceAll(layout.panel.flat().filter((tab) => tab === layout.front));
  const [active] = replaceAll(tabsOf(layout).filter((tab) => tab === layout.active));
  return { panel, editors, front, active, focused: layout.focused && active !== undefined };
}

export function filterLayout<Tab>(layout: Layout<Tab>, keep: (tab: Tab) => boolean): Layout<Tab> {
  return mapLayout(layout, (tab) => (keep(tab) ? tab : undefined));
}

/** Adds a tab just after one of the panel's, or else as its last group. */
export function withTab<Tab>(layout: Layout<Tab>, tab: Tab, beside?: Tab): Layout<Tab> {
  const panel =
    groupOf(layout, beside).length === 0
      ? [...layout.panel, [tab]]
      : layout.panel.map((group) => group.flatMap((one) => (one === beside ? [one, tab] : [one])));
  return { ...layout, panel };
}

/** Brings a tab forward, wherever it is. */
export function withActive(layout: Layout, active: string, focused: boolean): Layout {
  const column = slotOf(layout, active)?.column;
  const editors = layout.editors.map((slot) =>
    slot.column === column ? { ...slot, front: slot.tab === active } : slot,
  );
  return { ...layout, editors, front: column ? layout.front : active, active, focused };
}

/**
 * Puts a tab where another layout has it: next to the nearest of its neighbours there that this
 * layout has too. One that the other layout lacks goes last.
 */
export function withTabAsIn(layout: Layout, tab: string, model: Layout): Layout {
  const { panel, editors } = filterLayout(layout, (other) => other !== tab);
  const rest = { ...layout, panel, editors };
  const slot = slotOf(model, tab);
  if (slot) {
    const movedOver = editors.map((other) =>
      other.column === slot.column && other.index >= slot.index
        ? { ...other, index: other.index + 1 }
        : other,
    );
    return { ...rest, editors: [...movedOver, { ...slot, front: false }] };
  }
  const splits = groupOf(model, tab);
  if (splits.length === 0) return withTab(rest, tab);

  const isHere = (other: string): boolean => groupOf(rest, other).length > 0;
  const before = (tabs: string[]): string | undefined =>
    tabs.slice(0, tabs.indexOf(tab)).findLast(isHere);
  if (before(splits)) return withTab(rest, tab, before(splits));
  const next = splits.find(isHere);
  if (next) {
    const addBefore = (one: string): string[] => (one === next ? [tab, one] : [one]);
    return { ...rest, panel: panel.map((group) => group.flatMap(addBefore)) };
  }
  const above = groupOf(rest, before(model.panel.flat()));
  return { ...rest, panel: panel.toSpliced(panel.indexOf(above) + 1, 0, [tab]) };
}

/** Gives the tabs of the editor area the positions that they have in another layout, if any. */
export function withSlotsOf(layout: Layout, other: Pick<Layout, 'editors'>): Layout {
  return { ...layout, editors: layout.editors.map((slot) => slotOf(other, slot.tab) ?? slot) };
}

/** Gives the editor area's open tabs the positions that they will have once the others have opened. */
export function withRoomForMissing(layout: Layout, shown: Pick<Layout, 'editors'>): Layout {
  const missing = layout.editors
    .filter(({ tab }) => !slotOf(shown, tab))
    .sort((a, b) => a.index - b.index || 0);
  const editors = layout.editors.map((slot) => {
    let index = slotOf(shown, slot.tab)?.index;
    if (index === undefined) return slot;
    for (const one of missing) if (one.column === slot.column && one.index <= index) index++;
    return { ...slot, index };
  });
  return { ...layout, editors };
}

/**
 * Takes another window's groups, and its choice of tabs for the editor area. What is in front, and
 * the positions among files, are each window's own.
 */
export function withArrangementOf(own: Layout, { panel, editors }: Layout): Layout {
  const covered = editors.map((slot) => ({ ...slot, front: false }));
  return withSlotsOf({ ...own, panel, editors: covered }, own);
}

/** The tabs that have come, have gone, or have moved between the panel and the editor area. */
export function movedTabs(before: Layout, after: Layout): string[] {
  const areaIn = (layout: Layout, tab: string): string =>
    slotOf(layout, tab) ? 'editor' : groupOf(layout, tab).length > 0 ? 'panel' : 'none';
  const all = new Set([...tabsOf(after), ...tabsOf(before)]);
  return [...all].filter((tab) => areaIn(before, tab) !== areaIn(after, tab));
}

/** Does to a layout what happened between two others, except for moves within the editor area. */
export function withChanges(layout: Layout, before: Layout, after: Layout): Layout {
  for (const tab of movedTabs(before, after)) {
    layout = tabsOf(after).includes(tab)
      ? withTabAsIn(layout, tab, after)
      : filterLayout(layout, (other) => other !== tab);
  }
  const hasTurned = after.active !== before.active || after.focused !== before.focused;
  const { active, focused } = hasTurned ? after : layout;
  const isFrontChosen = after.front !== before.front || (hasTurned && focused);
  const { front } = isFrontChosen ? after : layout;
  return { ...layout, front, active, focused };
}
