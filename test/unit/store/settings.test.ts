import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { Log } from '../../../src/backend/log';
import { SettingsFile } from '../../../src/backend/store/settings-file';
import { SETTING_NAMES, parseSettings } from '../../../src/backend/store/settings-text';
import { DEFAULT_SETTINGS, limitsAfterChange, mergeChanges } from '../../../src/protocol/settings';
import { fuzzParameters } from '../../support/fuzz';

function open(text: string) {
  const directory = mkdtempSync(join(tmpdir(), 'ep-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const path = join(directory, 'settings.json');
  writeFileSync(path, text);
  const log = new Log(join(directory, 'log'));
  const file = new SettingsFile(path, log);
  return {
    file,
    path,
    text: () => readFileSync(path, 'utf8'),
    unknown: () => SETTING_NAMES.filter((name) => file.isUnknown(name)),
    warnings: () => log.warnings.map(({ message }) => message).join('\n'),
  };
}

test.for([
  '\ufeff{\r\n"persist": false,\r\n"history": {"lines": 500}\r\n}\r\n',
  '// Mine\n{ /* 30 days */ "persist": false, // why\n "history": {"lines": 500,}, "later": 7, }',
  '{"persist": true, "persist": false, "history": {"lines": 500}}',
])('a file written by hand is read, with no warning: %j', (text) => {
  const { file, warnings } = open(text);
  const history = { lines: 500, megabytes: 128 };
  expect(file.settings).toEqual({ ...DEFAULT_SETTINGS, persist: false, history });
  expect(warnings()).toBe('');
});

test.for(['', '// Nothing yet\n', '{}'])(
  'an empty file gives the defaults, and can be added to: %j',
  async (text) => {
    const { file, warnings, text: now } = open(text);
    expect(file.settings).toEqual(DEFAULT_SETTINGS);
    await file.change({ persist: false });
    expect(open(now()).file.settings.persist).toBe(false);
    expect(warnings()).toBe('');
  },
);

test.for([
  ['"persist": flase', ['persist']],
  ['"persist": "false"', ['persist']],
  ['"persist": null', ['persist']],
  ['persist: false', ['persist']],
  ['"presist": false', ['persist']],
  ['"Persistent": false', ['persist']],
  ['"everpane.history.persist": false', ['persist']],
  ['"keepFinished": {"days": "365"}', ['keepFinished.days']],
  ['"keepFinished": {"days": 9999, "count": 3}', ['keepFinished.days']],
  ['"keepFinished": {"dyas": 365}', ['keepFinished.days']],
  ['"keepFinsihed": {"count": 9000}', ['keepFinished.count']],
  ['"keepFinished": 365', ['keepFinished.days', 'keepFinished.count']],
  ['"keepFinished": []', ['keepFinished.days', 'keepFinished.count']],
  ['"keepCleared": 0', ['keepCleared']],
  ['"later": 7,,', []],
] as const)('%s costs only that setting, and its line is named', ([line, unknown]) => {
  const settings = open(`{\n  "history": {"lines": 500},\n  ${line}\n}\n`);
  expect(settings.unknown()).toEqual(unknown);
  expect(settings.warnings()).toContain(`${settings.path}, line 3: `);
  expect(settings.file.settings).toMatchObject({
    history: { lines: 500 },
    persist: unknown[0] !== 'persist',
    keepCleared: true,
    keepFinished: { days: unknown[0]?.startsWith('keepF') ? 3650 : 30 },
  });
});

test.for(['{"pers', '\0\0\0\0', '[]', 'off'])(
  'a ruined file leaves every setting unknown: %j',
  (text) => {
    expect(open(text).unknown()).toEqual(SETTING_NAMES);
  },
);

test('no single slip in a file that turns persist off turns it back on', () => {
  const text = '{\n  "history": { "lines": 500 },\n  "persist": false,\n  "later": 7\n}\n';
  const slip = fc.tuple(fc.nat(text.length), fc.nat(1), fc.constantFrom('', ...'"{}[],:x \n'));
  const property = fc.property(slip, ([at, dropped, typed]) => {
    const { values, mistakes } = parseSettings(
      text.slice(0, at) + typed + text.slice(at + dropped),
    );
    const off = values.some(({ persist }) => persist === false);
    expect(off || mistakes.some(({ setting }) => setting === 'persist')).toBe(true);
  });
  fc.assert(property, fuzzParameters(2000));
});

test('a change keeps comments, unknown keys, other mistakes and edits made meanwhile', async () => {
  const { file, path, text, unknown, warnings } = open('{"persist": "no"}');
  writeFileSync(
    path,
    '{\n  // Secrets\n  "persist": "no",\n  "later": 7,\n  "keepFinished": 1\n}\n',
  );
  await file.change({ keepFinished: { days: 90 } });
  expect(text()).toMatch(/\/\/ Secrets\n {2}"persist": "no",\n {2}"later": 7,.*"days": 90\n/s);
  expect(text()).not.toContain('count');
  expect(unknown()).toEqual(['persist']);
  await file.change({ persist: false });
  expect([unknown(), warnings(), open(text()).warnings()]).toEqual([[], '', '']);
});

test('a file with a syntax error is never written over', async () => {
  const { file, text, warnings } = open('{"persist": false "later": 7}');
  await file.change({ history: { lines: 5 } });
  expect(file.settings).toMatchObject({ persist: false, history: { lines: 5 } });
  expect(text()).toBe('{"persist": false "later": 7}');
  expect(warnings()).toContain('hold only until the backend stops');
});

test('a change that could not be written goes to the file with the next one', async () => {
  const { file, path, text, warnings } = open('{"later": 7,,}');
  await file.change({ persist: false });
  writeFileSync(path, '{"later": 7}');
  await file.change({ keepCleared: false });
  expect(open(text()).file.settings).toMatchObject({ persist: false, keepCleared: false });
  expect(warnings()).not.toContain('hold only until the backend stops');
});

test('merged changes keep the fields that each gives of one setting', () => {
  const earlier = { persist: false, history: { lines: 5, megabytes: 1 } };
  expect(mergeChanges(earlier, { history: { megabytes: 2 }, keepFinished: { days: 3 } })).toEqual({
    persist: false,
    history: { lines: 5, megabytes: 2 },
    keepFinished: { days: 3 },
  });
});

test("a running pane's limits rise with the setting, unless it was given less", () => {
  const after = (own, before, now) =>
    limitsAfterChange(...[own, before, now].map((lines) => ({ lines, megabytes: 1 }))).lines;
  expect([after(100, 100, 200), after(100, 100, 50), after(0, 100, 200)]).toEqual([200, 100, 0]);
});
