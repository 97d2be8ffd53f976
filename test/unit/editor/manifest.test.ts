import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../src/protocol/settings';

const { contributes } = JSON.parse(readFileSync('package.json', 'utf8'));
const settings: [string, { default: unknown }][] = Object.entries(
  contributes.configuration.properties,
);
const ids = contributes.commands.map(({ command }) => command);

const manual = readdirSync('docs')
  .filter((name) => name.endsWith('.md'))
  .map((name) => readFileSync(join('docs', name), 'utf8'))
  .join('');

/** The manual's table rows that describe a command or a setting, by its id. */
const rows = new Map(
  [...manual.matchAll(/^\|(?:[^|\n]*\|)? `(everpane\.[\w.]+)` .*/gm)].map(([row, id]) => [id, row]),
);

test('the manual describes exactly the commands and settings of the manifest', () => {
  expect([...rows.keys()].sort()).toEqual([...ids, ...settings.map(([key]) => key)].sort());
});

test('the manual gives each command its title, and each setting its default', () => {
  for (const { command, title } of contributes.commands) expect(rows.get(command)).toContain(title);
  for (const [key, setting] of settings)
    expect(rows.get(key)).toContain(JSON.stringify(setting.default));
});

test("the settings' defaults are the backend's", () => {
  const { history, persist, keepCleared, keepFinished } = DEFAULT_SETTINGS;
  expect(
    Object.fromEntries(settings.map(([key, setting]) => [key, setting.default])),
  ).toMatchObject({
    'everpane.history.lines': history.lines,
    'everpane.history.megabytes': history.megabytes,
    'everpane.history.persist': persist,
    'everpane.history.keepCleared': keepCleared,
    'everpane.keepFinished.days': keepFinished.days,
    'everpane.keepFinished.count': keepFinished.count,
  });
});

test('menus, keys and the walkthrough name only commands and files that exist', () => {
  const named = JSON.stringify(contributes).matchAll(
    /(?:"command":"|command:|Command:)(everpane\.\w+)/g,
  );
  expect(ids).toEqual(expect.arrayContaining([...named].map(([, id]) => id)));
  for (const { media } of contributes.walkthroughs[0].steps)
    expect(existsSync(media.markdown), media.markdown).toBe(true);
});
