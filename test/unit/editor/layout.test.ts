import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { EditorTabMatcher } from '../../../src/extension/tabs/layout/editor-tab-matcher';
import {
  type Layout,
  emptyLayout,
  filterLayout,
  groupOf,
  tabsOf,
  withArrangementOf,
  withChanges,
  withRoomForMissing,
  withTab,
  withTabAsIn,
} from '../../../src/extension/tabs/layout/layout';
import { type Step, planMoves, planSteps } from '../../../src/extension/tabs/layout/plan';
import {
  layoutFromPlaces,
  newestLayout,
  updatesToStore,
  withAllPanes,
} from '../../../src/extension/tabs/layout/stored-layout';
import { taskKeyOf, taskMeta } from '../../../src/extension/tabs/pane-meta';
import { isSplit } from '../../../src/extension/tabs/split-detection';
import { fuzzParameters } from '../../support/fuzz';

const WORKSPACE = 'file:///project';

const inPanel = (...panel: string[][]): Layout => ({ ...emptyLayout(), panel });

const panesWith = (key: string, values: Record<string, unknown>) =>
  new Map(
    Object.entries(values).map(([id, value]) => [
      id,
      { id, createdAt: 1766000000500, meta: { [`${key} ${WORKSPACE}`]: value } },
    ]),
  );

/** An editor that does what the steps say, as VS Code does. Files and tabs are their names. */
class ModelEditor {
  panel: string[][] = [];
  front: string | undefined;
  active: string | undefined;
  focused = false;
  /** The tabs that have been given a terminal. */
  opened: string[] = [];

  constructor(public columns: { tabs: string[]; front: string | undefined }[] = []) {}

  get layout(): Layout {
    const { panel, front, active, focused } = this;
    return { panel, editors: slotsOf(this.columns), front, active, focused };
  }

  plan(wanted: Layout, more = {}) {
    const columns = this.columns.map(({ tabs, front }, at) => {
      const others = tabs.filter(isFile);
      const shown = others.includes(front!) ? others.indexOf(front!) : undefined;
      return { column: at + 1, others: others.length, front: shown, isActive: at === 0 };
    });
    const usual = {
      outdated: [],
      fixed: [],
      unfinishedColumns: [],
      hasDeadTerminals: false,
      maySplit: true,
    };
    return planSteps(wanted, { layout: this.layout, columns, isEditing: false, ...usual, ...more });
  }

  arrange(wanted: Layout, more = {}) {
    for (const step of this.plan(wanted, more)) this.perform(step);
    return this;
  }

  private perform(step: Step) {
    const column = 'column' in step ? this.columns[step.column - 1]! : undefined!;
    switch (step.type) {
      case 'openInColumn':
        column.tabs.splice(column.tabs.indexOf(column.front!) + 1, 0, 'new');
        this.replace(step.tab);
        column.front = step.tab;
        break;
      case 'openInPanel':
        for (const tab of step.groups.flat()) this.close(tab);
        this.panel.push(...step.groups);
        this.opened.push(...step.groups.flat());
        break;
      case 'split':
        expect(this.panel.flat()).toContain(step.beside);
        this.panel = withTab(this.layout, 'new', step.beside).panel;
        this.replace(step.tab);
        this.front = this.active = step.tab;
        break;
      case 'close':
        for (const tab of step.tabs) this.close(tab);
        break;
      case 'arrangeColumn': {
        const current = column.tabs.map((tab) => (isFile(tab) ? null : tab));
        for (const [tab, index] of planMoves(current, step.order)) {
          column.tabs.splice(index, 0, ...column.tabs.splice(column.tabs.indexOf(tab), 1));
          column.front = this.active = tab;
        }
        break;
      }
      case 'showInColumn':
        column.front =
          typeof step.editor === 'string' ? step.editor : column.tabs.filter(isFile)[step.editor];
        break;
      case 'showInPanel':
        this.front = this.active = step.tab;
        break;
      case 'activate':
        if (this.panel.flat().includes(step.tab)) this.front = step.tab;
        [this.active, this.focused] = [step.tab, step.focus];
    }
  }

  private close(tab: string) {
    this.panel = filterLayout(this.layout, (one) => one !== tab).panel;
    for (const column of this.columns) column.tabs = column.tabs.filter((one) => one !== tab);
    if (this.front === tab) this.front = undefined;
    if (this.active === tab) [this.active, this.focused] = [undefined, false];
  }

  private replace(tab: string) {
    this.close(tab);
    const rename = (tabs: string[]) => tabs.map((one) => (one === 'new' ? tab : one));
    this.panel = this.panel.map(rename);
    for (const column of this.columns) column.tabs = rename(column.tabs);
    this.opened.push(tab);
  }
}

const isFile = (tab: string) => tab.startsWith('file');

const slotsOf = (columns) =>
  columns.flatMap(({ tabs, front }, at) =>
    tabs.flatMap((tab, index) =>
      isFile(tab) ? [] : { tab, column: at + 1, index, front: tab === front },
    ),
  );

const NAMES = Array.from({ length: 30 }, (_, index) => `p${index}`);

/** A window as a person might leave it, with the layout that describes it. */
const windows = fc
  .record({
    names: fc.shuffledSubarray(NAMES.slice(0, 12), { minLength: 12 }),
    groups: fc.array(fc.integer({ min: 1, max: 3 }), { maxLength: 4 }),
    columns: fc.array(
      fc.record({
        isPane: fc.array(fc.boolean(), { minLength: 1, maxLength: 5 }),
        front: fc.nat(),
      }),
      { maxLength: 3 },
    ),
    picks: fc.tuple(fc.nat(), fc.nat()),
    focused: fc.boolean(),
  })
  .map(({ names, groups, columns: shapes, picks, focused }) => {
    const unused = [...names, ...NAMES.slice(12)];
    const panel = groups.map((size) => unused.splice(0, size));
    const columns = shapes.map(({ isPane, front }) => {
      const tabs = isPane.map((yes, index) => (yes ? unused.shift()! : `file${index}`));
      return { tabs, front: tabs[front % tabs.length] };
    });
    const editors = slotsOf(columns);
    const front = panel.flat()[picks[0] % panel.flat().length];
    const visible = [
      front ?? [],
      editors.filter((slot) => slot.front).map(({ tab }) => tab),
    ].flat();
    const active = visible[picks[1] % visible.length];
    const layout: Layout = { panel, editors, front, active, focused: focused && !!active };
    return { layout, columns };
  });

/** The editor as it starts, with a window's files and none of its terminals. */
const withFilesOf = (columns) =>
  new ModelEditor(
    columns.map(({ tabs, front }) => {
      const kept = tabs.filter(isFile);
      return { tabs: kept, front: kept.includes(front) ? front : kept[0] };
    }),
  );

describe('the stored layout', () => {
  const store = (panes, layout: Layout, revision: number) => {
    const updates = updatesToStore({ ...layout, revision }, panes, WORKSPACE);
    for (const [id, meta] of updates) panes.set(id, { id, meta: JSON.parse(JSON.stringify(meta)) });
    return updates.map(([id]) => id);
  };
  const emptyPanes = (ids: string[]) => new Map(ids.map((id) => [id, { id, meta: {} }]));

  test('reads back whole from any one pane', () => {
    fc.assert(
      fc.property(windows, ({ layout }) => {
        const panes = emptyPanes(tabsOf(layout));
        store(panes, layout, 1);
        for (const entry of panes)
          expect(newestLayout(new Map([entry]), WORKSPACE)).toEqual({ ...layout, revision: 1 });
      }),
      fuzzParameters(100),
    );
  });

  test('takes one write for a change of the focus, and the newest copy counts', () => {
    const panes = emptyPanes(['a', 'b', 'c']);
    const layout = inPanel(['a'], ['b', 'c']);
    store(panes, layout, 1);
    expect(store(panes, { ...layout, front: 'b', active: 'b', focused: true }, 2)).toEqual(['b']);
    expect(newestLayout(panes, WORKSPACE)).toMatchObject({ active: 'b', focused: true });
  });

  test('gives panes that left one after another their places, as they come back in reverse', () => {
    const leavers = windows.chain(({ layout }) =>
      fc.tuple(fc.constant(layout), fc.shuffledSubarray(layout.panel.flat())),
    );
    fc.assert(
      fc.property(leavers, ([original, leaving]) => {
        const panes = emptyPanes(tabsOf(original));
        let layout = original;
        const gone = leaving.map((key, turn) => {
          store(panes, layout, turn + 1);
          const pane = panes.get(key);
          panes.delete(key);
          layout = filterLayout(layout, (other) => other !== key);
          return pane;
        });
        for (const pane of gone.reverse())
          layout = withAllPanes(layout, panes.set(pane.id, pane), WORKSPACE);
        expect(layout.panel).toEqual(original.panel);
      }),
      fuzzParameters(200),
    );
  });

  test('as 0.1.0 wrote it gives its groups, columns and active terminal', () => {
    const panes = panesWith('tab', {
      left: { order: 1766000000000, group: '3fa9c2d1', front: false },
      last: { order: 1766000000900, front: false },
      right: { order: 1766000000000.5, group: '3fa9c2d1', front: true },
      edited: { order: 1766000000950, column: 2, front: true },
      'from the CLI': undefined,
    });
    expect(layoutFromPlaces(panes, WORKSPACE)).toEqual({
      panel: [['left', 'right'], ['from the CLI'], ['last']],
      editors: [{ tab: 'edited', column: 2, index: Infinity, front: true }],
      front: 'right',
      active: 'right',
      focused: false,
    });
  });

  test('as 0.2.0 wrote it gives the places among files and the focus too', () => {
    const panes = panesWith('tab', {
      edited: { order: 3, column: 1, index: 2, front: true, active: true, focused: true },
      right: { order: 2, group: 'left', front: false },
      left: { order: 1, group: 'left', front: true },
      first: { order: 0, front: false },
    });
    expect(layoutFromPlaces(panes, WORKSPACE)).toEqual({
      panel: [['first'], ['left', 'right']],
      editors: [{ tab: 'edited', column: 1, index: 2, front: true }],
      front: 'left',
      active: 'edited',
      focused: true,
    });
  });

  test('gives each pane exactly one tab, whatever has been written into it', () => {
    const key = fc.constantFrom('p0', 'p1', 'p2', 'gone');
    const field = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.nat(3), fc.boolean(), key);
    const keys = ['order', 'group', 'column', 'index', 'front', 'active', 'focused'];
    const place = fc.oneof(fc.jsonValue(), fc.dictionary(fc.constantFrom(...keys), field));
    const slot = fc.record({ tab: key, column: fc.nat(2), index: field, front: field });
    const few = (item) => fc.array(item, { maxLength: 2 });
    const copy = fc.record({ revision: fc.nat(), panel: few(few(key)), editors: few(slot) });
    const metas = fc.array(fc.tuple(place, fc.oneof(fc.jsonValue(), copy)));
    fc.assert(
      fc.property(metas, (values) => {
        const panes = new Map(
          values.map(([tab, layout], index) => {
            const meta = { [`tab ${WORKSPACE}`]: tab, [`layout ${WORKSPACE}`]: layout };
            return [`p${index}`, { createdAt: index, meta }];
          }),
        );
        const stored = newestLayout(panes, WORKSPACE) ?? layoutFromPlaces(panes, WORKSPACE);
        const tabs = tabsOf(withAllPanes(stored, panes, WORKSPACE)).filter((one) => panes.has(one));
        expect(tabs.sort()).toEqual([...panes.keys()].sort());
      }),
      fuzzParameters(300),
    );
  });
});

describe('the plan', () => {
  test('gives back the groups, the places among files, the active terminal and the focus', () => {
    fc.assert(
      fc.property(windows, fc.boolean(), ({ layout, columns }, hasDeadTerminals) => {
        const editor = withFilesOf(columns).arrange(layout, { hasDeadTerminals });
        expect(editor.columns).toEqual(columns);
        expect(editor).toMatchObject({ panel: layout.panel, front: layout.front });
        if (layout.active) expect(editor.layout).toEqual(layout);
      }),
      fuzzParameters(500),
    );
  });

  test('takes any panel to any other, and then has nothing left to do', () => {
    const panels = windows.map(({ layout }) =>
      filterLayout(layout, (tab) => !!groupOf(layout, tab)[0]),
    );
    const options = fc.record({ maySplit: fc.boolean(), outdated: fc.subarray(NAMES.slice(0, 4)) });
    fc.assert(
      fc.property(panels, panels, options, (before, wanted, more) => {
        const editor = new ModelEditor().arrange(before);
        editor.opened = [];
        editor.arrange(wanted, more);
        expect(editor).toMatchObject({ panel: wanted.panel, front: wanted.front });
        expect(new Set(editor.opened).size).toBe(editor.opened.length);
        for (const tab of more.outdated.filter((one) => tabsOf(wanted).includes(one)))
          expect(editor.opened).toContain(tab);
        expect(editor.plan(wanted)).toEqual([]);
      }),
      fuzzParameters(500),
    );
  });

  test('changes a colour anywhere, and nothing else', () => {
    fc.assert(
      fc.property(windows, fc.nat(), ({ layout, columns }, pick) => {
        fc.pre(layout.active !== undefined);
        const tab = tabsOf(layout)[pick % tabsOf(layout).length]!;
        const editor = withFilesOf(columns).arrange(layout);
        editor.opened = [];
        editor.arrange(layout, { outdated: [tab] });
        expect(editor).toMatchObject({ columns, layout, opened: [tab] });
      }),
      fuzzParameters(300),
    );
  });

  test.each([
    ['a new last tab', [['a'], ['b', 'c'], ['d'], ['x']], ['x']],
    ['a split', [['a', 'x'], ['b', 'c'], ['d']], ['x']],
    ['the left of a split', [['a'], ['x', 'b', 'c'], ['d']], ['x', 'b']],
    ['a middle tab', [['a'], ['b', 'c'], ['x'], ['d']], ['x', 'd']],
    ['a tab that has gone', [['b'], ['d']], []],
  ])('gives no more tabs a new terminal than %s needs', (_, panel, opened) => {
    const editor = new ModelEditor().arrange(inPanel(['a'], ['b', 'c'], ['d']));
    editor.opened = [];
    expect(editor.arrange(inPanel(...panel))).toMatchObject({ panel, opened });
  });

  test("leaves a task's terminal where it is", () => {
    const editor = new ModelEditor().arrange(inPanel(['task'], ['a']));
    editor.arrange(inPanel(['x'], ['task'], ['a']), { fixed: ['task'] });
    expect(editor.panel).toEqual([['task'], ['x'], ['a']]);
  });

  test('opens nothing in the editor area while the person works in a file', () => {
    const editors = [{ tab: 'b', column: 1, index: 0, front: false }];
    const steps = new ModelEditor().plan({ ...inPanel(['a']), editors }, { isEditing: true });
    expect(steps).toEqual([{ type: 'openInPanel', groups: [['a']], standby: [] }]);
  });

  test('moves nothing in a column that is in order', () => {
    expect(planMoves([null, 'a', 'b', null], [null, 'a', 'b', null])).toEqual([]);
  });

  test('keeps panes that are only passed over from being resized', () => {
    expect(new ModelEditor().plan({ ...inPanel(['a'], ['b', 'c']), front: 'c' })).toEqual([
      { type: 'openInPanel', groups: [['a'], ['b', 'c']], standby: ['a'] },
      { type: 'showInPanel', tab: 'c' },
    ]);
  });
});

describe('the layout', () => {
  test("keeps another window's split when a person turns to a tab in one that lacks it", () => {
    const before = { ...inPanel(['a'], ['b']), front: 'a', active: 'a' };
    const after = { ...before, front: 'b', active: 'b', focused: true };
    const wanted = withArrangementOf(before, { ...inPanel(['a', 'x'], ['b']), front: 'x' });
    expect(wanted.front).toBe('a');
    expect(withChanges(wanted, before, after)).toEqual({ ...after, panel: [['a', 'x'], ['b']] });
  });

  test("moves a column's later tabs over for one that comes back", () => {
    const slot = (tab: string, index: number) => ({ tab, column: 1, index, front: false });
    const now = { ...emptyLayout(), editors: [slot('a', 0), slot('c', 2)] };
    const { editors } = withTabAsIn(now, 'b', { ...now, editors: [slot('b', 2)] });
    expect(editors).toEqual([slot('a', 0), slot('c', 3), slot('b', 2)]);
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

test("a restore leaves the focused terminal's column the active one", () => {
  const editor = new ModelEditor([1, 2].map(() => ({ tabs: [], front: undefined })));
  const editors = [{ tab: 'A', column: 2, index: 0, front: true }];
  const steps = editor.plan({ ...emptyLayout(), editors, active: 'A', focused: true });
  expect(steps).toContainEqual({ type: 'activateColumn', column: 2 });
});

test('the focused terminal is made the active one again after another has been closed', () => {
  const editor = new ModelEditor();
  Object.assign(editor, { panel: [['A'], ['B']], front: 'A', active: 'A', focused: true });
  expect(editor.plan(filterLayout(editor.layout, (tab) => tab === 'A'))).toEqual([
    { type: 'close', tabs: ['B'] },
    { type: 'activate', tab: 'A', focus: true },
  ]);
});

test("the focus is not given again while the panel's front terminal has yet to come", () => {
  const editors = [{ tab: 'b', column: 1, index: 0, front: true }];
  const wanted = { ...inPanel(['a']), editors, active: 'b', focused: true };
  const shown = { ...wanted, front: 'a' };
  const editor = new ModelEditor([{ tabs: [], front: undefined }]).arrange(shown);
  expect(editor.layout).toEqual(shown);
  expect(editor.plan(wanted)).toEqual([]);
});

test('a tab that returns to the editor area moves over those that have closed its gap', () => {
  const slots = (...tabs: [string, number][]) => ({
    ...emptyLayout(),
    editors: tabs.map(([tab, index]) => ({ tab, column: 1, index, front: false })),
  });
  const shown = slots(['A', 0], ['C', 1], ['D', 3]);
  expect(withRoomForMissing(slots(['A', 0], ['C', 1], ['D', 3], ['B', 1]), shown)).toEqual(
    slots(['A', 0], ['C', 2], ['D', 4], ['B', 1]),
  );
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
