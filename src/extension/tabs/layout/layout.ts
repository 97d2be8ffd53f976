/** A tab in the editor area. */
export interface EditorSlot<Tab> {
  tab: Tab;
  column: number;
  /** Its position among all the editors of its column, files included. */
  index: number;
  /** It is the editor that its column shows. */
  front: boolean;
}

/** Where a window's tabs are. It is a value: each function below gives a new one. */
export interface Layout<Tab> {
  /** The panel's groups from the top, each with its splits from the left. */
  panel: Tab[][];
  /** By column, then by index. */
  editors: EditorSlot<Tab>[];
  /** Tabs that have been the active terminal, the latest first. */
  recent: Tab[];
  /** Undefined if the window's active terminal is not one of these tabs. */
  active: Tab | undefined;
  /** The active terminal has the keyboard's focus. */
  focused: boolean;
}

export function emptyLayout<Tab>(): Layout<Tab> {
  return { panel: [], editors: [], recent: [], active: undefined, focused: false };
}

export function tabsOf<Tab>({ panel, editors }: Layout<Tab>): Tab[] {
  return [...panel.flat(), ...editors.map(({ tab }) => tab)];
}

/** The tabs that share the panel with this one, itself included. It is empty for one elsewhere. */
export function groupOf<Tab>(layout: Layout<Tab>, tab: Tab | undefined): Tab[] {
  return layout.panel.find((group) => tab !== undefined && group.includes(tab)) ?? [];
}

/** The terminal that the panel shows, if that is one of the tabs. */
export function panelFrontOf<Tab>(layout: Layout<Tab>): Tab | undefined {
  return layout.recent.find((tab) => groupOf(layout, tab).length > 0);
}

/** Adds a tab just after one of the panel's, or else as its last group. */
export function withTab<Tab>(layout: Layout<Tab>, tab: Tab, beside?: Tab): Layout<Tab> {
  const panel =
    groupOf(layout, beside).length === 0
      ? [...layout.panel, [tab]]
      : layout.panel.map((group) => group.flatMap((one) => (one === beside ? [one, tab] : [one])));
  return { ...layout, panel };
}

/** Replaces each tab, and drops those for which there is no replacement. */
export function mapLayout<From, To>(
  layout: Layout<From>,
  replace: (tab: From) => To | undefined,
): Layout<To> {
  const replaceAll = (tabs: From[]): To[] => tabs.map(replace).filter((tab) => tab !== undefined);
  const active = layout.active === undefined ? undefined : replace(layout.active);
  return {
    panel: layout.panel.map(replaceAll).filter((group) => group.length > 0),
    editors: layout.editors.flatMap((slot) =>
      replaceAll([slot.tab]).map((tab) => ({ ...slot, tab })),
    ),
    recent: replaceAll(layout.recent),
    active,
    focused: layout.focused && active !== undefined,
  };
}

export function withoutTab<Tab>(layout: Layout<Tab>, gone: Tab): Layout<Tab> {
  return mapLayout(layout, (tab) => (tab === gone ? undefined : tab));
}

/** Takes what the editor area now holds. A tab that has left it is the panel's last group. */
export function withEditors<Tab>(layout: Layout<Tab>, editors: EditorSlot<Tab>[]): Layout<Tab> {
  const inPanel = (tab: Tab): boolean => !editors.some((slot) => slot.tab === tab);
  const groups = [...layout.panel, ...layout.editors.map(({ tab }) => [tab])];
  const panel = groups.map((group) => group.filter(inPanel)).filter((group) => group.length > 0);
  return { ...layout, panel, editors };
}

export function withActive<Tab>(layout: Layout<Tab>, active: Tab): Layout<Tab> {
  const recent = [active, ...layout.recent.filter((tab) => tab !== active)];
  return { ...layout, recent, active, focused: layout.focused && active === layout.active };
}

/** The active terminal is not one of the tabs. If it is in the panel, none of them is in front there. */
export function withOtherActive<Tab>(layout: Layout<Tab>, inPanel: boolean): Layout<Tab> {
  return { ...layout, recent: inPanel ? [] : layout.recent, active: undefined, focused: false };
}
