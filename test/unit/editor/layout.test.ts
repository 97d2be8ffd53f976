import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { EditorTabMatcher } from '../../../src/extension/tabs/layout/editor-tab-matcher';
import {
  type Layout,
  emptyLayout,
  panelFrontOf,
  tabsOf,
  withActive,
  withEditors,
  withTab,
  withoutTab,
} from '../../../src/extension/tabs/layout/layout';
import { placesOf, readLayout } from '../../../src/extension/tabs/layout/stored-layout';
import { taskKeyOf, taskMeta } from '../../../src/extension/tabs/pane-meta';
import { type Step, planMoves, planRestore } from '../../../src/extension/tabs/restore/plan';
import { isSplit } from '../../../src/extension/tabs/split-detection';
import { fuzzParameters } from '../../support/fuzz';

const WORKSPACE = 'file:///project';

const pane = (id: string, place: unknown, createdAt = 0) => ({
  id,
  createdAt,
  workspace: WORKSPACE,
  meta: { [`tab ${WORKSPACE}`]: place },
});

/** An editor that does what the steps say, as VS Code does. A file is its name, and a pane its id. */
class ModelEditor {
  panel: string[][] = [];
  panelFront: string | undefined;
  active: string | undefined;
  focused = false;

  constructor(public columns: { tabs: string[]; front: string | undefined }[]) {}

  perform(step: Step) {
    const column = 'column' in step ? this.columns[step.column - 1]! : undefined!;
    switch (step.type) {
      case 'openInColumn':
        column.tabs.splice(column.tabs.indexOf(column.front!) + 1, 0, step.pane);
        column.front = step.pane;
        break;
      case 'arrangeColumn': {
        const current = column.tabs.map((tab) => (tab.startsWith('file') ? null : tab));
        for (const [tab, index] of planMoves(current, step.order)) {
          column.tabs.splice(index, 0, ...column.tabs.splice(column.tabs.indexOf(tab), 1));
          column.front = this.active = tab;
        }
        break;
      }
      case 'showInColumn':
        column.front = column.tabs[step.index];
        break;
      case 'openInPanel':
        this.panel = step.groups;
        this.panelFront = this.active = step.groups[0]![0];
        break;
      case 'showInPanel':
        this.panelFront = this.active = step.pane;
        break;
      case 'activate':
        if (this.panel.flat().includes(step.pane)) this.panelFront = step.pane;
        [this.active, this.focused] = [step.pane, step.focus];
    }
  }
}

/** A window as a person might leave it, with the layout that describes it. */
const windows = fc
  .record({
    groups: fc.array(fc.integer({ min: 1, max: 3 }), { maxLength: 4 }),
    columns: fc.array(
      fc.record({ isPane: fc.array(fc.boolean(), { minLength: 1 }), front: fc.nat() }),
      {
        maxLength: 3,
      },
    ),
    picks: fc.tuple(fc.nat(), fc.nat()),
    focused: fc.boolean(),
  })
  .map(({ groups, columns: shapes, picks, focused }) => {
    let count = 0;
    const panel = groups.map((size) => Array.from({ length: size }, () => `p${++count}`));
    const columns = shapes.map(({ isPane, front }) => {
      const tabs = isPane.map((yes) => `${yes ? 'p' : 'file'}${++count}`);
      return { tabs, front: tabs[front % tabs.length] };
    });
    const editors = columns.flatMap(({ tabs, front }, at) =>
      tabs.flatMap((tab, index) =>
        tab.startsWith('p') ? { tab, column: at + 1, index, front: tab === front } : [],
      ),
    );
    const panelFront = panel.flat()[picks[0] % panel.flat().length];
    const visible = [
      panelFront ?? [],
      editors.filter((slot) => slot.front).map(({ tab }) => tab),
    ].flat();
    const active = visible[picks[1] % visible.length];
    const recent = [...new Set([active, panelFront])].filter((tab) => tab !== undefined);
    const layout: Layout<string> = { panel, editors, recent, active, focused: focused && !!active };
    return { layout, columns };
  });

describe('the stored layout', () => {
  test('reads back as it was written, in whatever order the panes are listed', () => {
    fc.assert(
      fc.property(windows, ({ layout }) => {
        const panes = [...placesOf(layout)].map(([id, place]) =>
          pane(id, JSON.parse(JSON.stringify(place))),
        );
        expect(readLayout(panes.reverse(), WORKSPACE)).toEqual(layout);
      }),
      fuzzParameters(300),
    );
  });

  test('as 0.1.0 wrote it gives its groups, columns and active terminal', () => {
    const panes = [
      pane('left', { order: 1766000000000, group: '3fa9c2d1', front: false }),
      pane('last', { order: 1766000000900, front: false }),
      pane('right', { order: 1766000000000.5, group: '3fa9c2d1', front: true }),
      pane('edited', { order: 1766000000950, column: 2, front: true }),
      pane('from the CLI', undefined, 1766000000500),
    ];
    expect(readLayout(panes, WORKSPACE)).toEqual({
      panel: [['left', 'right'], ['from the CLI'], ['last']],
      editors: [{ tab: 'edited', column: 2, index: Infinity, front: true }],
      recent: ['right'],
      active: 'right',
      focused: false,
    });
  });

  test('gives each pane exactly one tab, whatever has been written into it', () => {
    const field = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.nat(3), fc.boolean());
    const keys = ['order', 'group', 'column', 'index', 'front', 'active', 'focused'];
    const place = fc.oneof(fc.jsonValue(), fc.dictionary(fc.constantFrom(...keys), field));
    fc.assert(
      fc.property(fc.array(place), (places) => {
        const panes = places.map((one, index) => pane(`p${index}`, one));
        const opened = planRestore(readLayout(panes, WORKSPACE), {
          columns: [],
          hasDeadTerminals: false,
        }).flatMap((step) =>
          step.type === 'openInPanel'
            ? step.groups.flat()
            : step.type === 'openInColumn'
              ? step.pane
              : [],
        );
        expect(opened.sort()).toEqual(panes.map(({ id }) => id).sort());
      }),
      fuzzParameters(300),
    );
  });
});

describe('the plan', () => {
  test('gives back the groups, the places among files, the active terminal and the focus', () => {
    fc.assert(
      fc.property(windows, fc.boolean(), ({ layout, columns }, hasDeadTerminals) => {
        const files = columns.map(({ tabs, front }) => {
          const kept = tabs.filter((tab) => tab.startsWith('file'));
          return { tabs: kept, front: kept.includes(front!) ? front : kept[0] };
        });
        const shown = files.map(({ tabs, front }, at) => ({
          column: at + 1,
          others: tabs.length,
          front: front === undefined ? undefined : tabs.indexOf(front),
          isActive: at === 0,
        }));
        const editor = new ModelEditor(files);
        for (const step of planRestore(layout, { columns: shown, hasDeadTerminals }))
          editor.perform(step);
        expect(editor.columns).toEqual(columns);
        expect(editor).toMatchObject({ panel: layout.panel, panelFront: panelFrontOf(layout) });
        if (layout.active)
          expect([editor.active, editor.focused]).toEqual([layout.active, layout.focused]);
      }),
      fuzzParameters(500),
    );
  });

  test('moves nothing in a column that is in order', () => {
    expect(planMoves([null, 'a', 'b', null], [null, 'a', 'b', null])).toEqual([]);
  });

  test('keeps panes that are only passed over from being resized', () => {
    const layout = withActive({ ...emptyLayout<string>(), panel: [['a'], ['b', 'c']] }, 'c');
    expect(planRestore(layout, { columns: [], hasDeadTerminals: false })).toEqual([
      { type: 'openInPanel', groups: [['a'], ['b', 'c']], standby: ['a'] },
      { type: 'showInPanel', pane: 'c' },
    ]);
  });
});

describe('the layout', () => {
  const three = ['a', 'b', 'c'].reduce(
    (layout, tab) => withTab(layout, tab),
    emptyLayout<string>(),
  );

  test('puts a split just after its parent', () => {
    expect(withTab(withTab(three, 'x', 'a'), 'y', 'a').panel).toEqual([
      ['a', 'y', 'x'],
      ['b'],
      ['c'],
    ]);
  });

  test("keeps the panel's front terminal while one in the editor area is used and closed", () => {
    let layout = withActive(withActive(three, 'b'), 'a');
    layout = withEditors(layout, [{ tab: 'a', column: 1, index: 0, front: true }]);
    expect([layout.active, panelFrontOf(layout)]).toEqual(['a', 'b']);
    layout = withEditors(layout, []);
    expect(tabsOf(layout)).toEqual(['b', 'c', 'a']);
    expect(panelFrontOf(withoutTab(layout, 'a'))).toBe('b');
  });
});

describe('namesakes in the editor area', () => {
  const [first, second] = [{ name: 'bash' }, { name: 'bash' }];
  const terminals = [first, second];
  const tab = (isCurrent = false) => ({ key: {}, label: 'bash', isCurrent });

  function moveToEditor(matcher, others, terminal) {
    const opened = tab(true);
    matcher.update([...others.map((one) => ({ ...one, isCurrent: false })), opened], terminals);
    expect(matcher.terminalOf(opened.key)).toBeUndefined();
    matcher.activated(terminal);
    return opened;
  }

  test('are told apart when moved there, dragged, and when the list of tabs is rebuilt', () => {
    const matcher = new EditorTabMatcher();
    const left = moveToEditor(matcher, [], second);
    const right = moveToEditor(matcher, [left], first);
    const dragged = tab(true);
    matcher.update([left, right, dragged], terminals);
    matcher.update([right, dragged], terminals);
    const rebuilt = [tab(), tab()];
    matcher.update(rebuilt, terminals);
    expect(rebuilt.map(({ key }) => terminals.indexOf(matcher.terminalOf(key)))).toEqual([0, 1]);
  });

  test("are not confused with one in the panel, or with the editor's own", () => {
    const matcher = new EditorTabMatcher();
    const builtIn = tab();
    matcher.update([builtIn], terminals);
    const moved = moveToEditor(matcher, [builtIn], first);
    matcher.activated(second);
    expect(matcher.terminalOf(moved.key)).toBe(first);
    matcher.update([builtIn], terminals);
    expect(matcher.has(first)).toBe(false);
  });
});

test.each([
  ['half as wide', { cols: 60, rows: 12 }, [{ cols: 120, rows: 12 }], true],
  ['narrower by the list of tabs', { cols: 104, rows: 12 }, [{ cols: 120, rows: 12 }], false],
  ['a third beside two', { cols: 39, rows: 12 }, Array(2).fill({ cols: 59, rows: 12 }), true],
  ['whole beside two', { cols: 120, rows: 12 }, Array(2).fill({ cols: 59, rows: 12 }), false],
  ['half as high', { cols: 50, rows: 20 }, [{ cols: 50, rows: 41 }], true],
  ['whole below two', { cols: 50, rows: 41 }, Array(2).fill({ cols: 50, rows: 20 }), false],
])("a profile's terminal that is %s", (_, size, group, expected) => {
  expect(isSplit(size, group)).toBe(expected);
});

test("a task's pane is that task's no longer once it has been revived with a shell", () => {
  const task = { origin: 'task', args: ['-c', 'make'], meta: taskMeta('build', ['-c', 'make']) };
  expect(taskKeyOf(task)).toBe('build');
  expect(taskKeyOf({ ...task, args: ['--init-file', 'marks'] })).toBeUndefined();
  expect(taskKeyOf({ ...task, meta: { task: 'as 0.1.0 wrote it' } })).toBe('as 0.1.0 wrote it');
});
