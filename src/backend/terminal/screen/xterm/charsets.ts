/** xterm holds a character set as a table. These translate between tables and their designators. */
import { Terminal } from '@xterm/headless';
import type { Charsets, Core } from './internals';

const DESIGNATORS = '0A4CRQKYEZH=B';
let tables: Charsets | undefined;

/** xterm does not export its tables, so each is learned by selecting it once. */
function learnTables(): Charsets {
  const probe = new Terminal({ cols: 2, rows: 1 });
  const core = (probe as unknown as { _core: Core })._core;
  const learned = Array.from(DESIGNATORS, (name) => {
    core._inputHandler.parse(`\x1b(${name}`);
    return core._charsetService.charsets[0];
  });
  probe.dispose();
  return learned;
}

export function designatorsOf(charsets: Charsets): string {
  return Array.from(
    charsets,
    (table) => DESIGNATORS[(tables ??= learnTables()).indexOf(table)],
  ).join('');
}

export function charsetsOf(designators: string): Charsets {
  return Array.from(designators, (name) => (tables ??= learnTables())[DESIGNATORS.indexOf(name)]);
}
