import type { PaneInfo } from '../../../client';
import { type Place, placeOf } from '../pane-meta';
import { type EditorSlot, type Layout, panelFrontOf } from './layout';

/** The layout that the panes' places describe. Any places at all give one that can be shown. */
export function readLayout(panes: PaneInfo[], workspace: string): Layout<string> {
  const places = panes
    .map((pane) => ({ id: pane.id, ...placeOf(pane, workspace), createdAt: pane.createdAt }))
    .sort((a, b) => (a.order ?? a.createdAt) - (b.order ?? b.createdAt));

  const groups = new Map<string, string[]>();
  const editors: EditorSlot<string>[] = [];
  for (const { id, group, column, index = Infinity, front = false } of places) {
    const key = group === undefined ? `pane ${id}` : `group ${group}`;
    if (column === undefined) groups.set(key, [...(groups.get(key) ?? []), id]);
    else {
      const isTaken = editors.some((slot) => slot.column === column && slot.front);
      editors.push({ tab: id, column, index, front: front && !isTaken });
    }
  }
  editors.sort((a, b) => a.column - b.column || a.index - b.index || 0);

  const panelFront = places.find(({ column, front }) => column === undefined && front);
  const active = places.find((place) => place.active) ?? panelFront;
  const recent = new Set([active?.id, panelFront?.id].filter((id) => id !== undefined));
  return {
    panel: [...groups.values()],
    editors,
    recent: [...recent],
    active: active?.id,
    focused: active?.focused ?? false,
  };
}

/** Each pane's place, from which `readLayout` gives the layout back. */
export function placesOf(layout: Layout<string>): Map<string, Place> {
  const places = new Map<string, Place>();
  const panelFront = panelFrontOf(layout);
  const add = (id: string, place: Place): void => {
    const active = id === layout.active && { active: true, focused: layout.focused };
    places.set(id, { order: places.size, ...place, ...active });
  };
  for (const group of layout.panel) {
    const shared = group.length > 1 && { group: group[0] };
    for (const id of group) add(id, { ...shared, front: id === panelFront });
  }
  for (const { tab, ...slot } of layout.editors) add(tab, slot);
  return places;
}
