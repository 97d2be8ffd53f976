/** Reads and edits the text of `settings.json`, which may have comments, as the editor's own may. */
// The package's main file is UMD, whose inner `require` calls esbuild cannot follow.
import {
  type Node,
  type ParseError,
  applyEdits,
  findNodeAtLocation,
  getNodeValue,
  modify,
  parseTree,
  printParseErrorCode,
  stripComments,
} from 'jsonc-parser/lib/esm/main.js';
import * as v from 'valibot';
import { type SettingsChanges, settingsChangesSchema } from '../../protocol/settings';

export const SETTING_NAMES = [
  'history.lines',
  'history.megabytes',
  'persist',
  'keepCleared',
  'keepFinished.days',
  'keepFinished.count',
] as const;
export type SettingName = (typeof SETTING_NAMES)[number];

export interface Mistake {
  /** From 1. */
  line: number;
  message: string;
  /** The setting whose value is unknown because of it. */
  setting?: SettingName;
}

export interface ParsedSettings {
  format: unknown;
  /** One for each setting that could be read. */
  values: SettingsChanges[];
  mistakes: Mistake[];
  /** Whether it is an object with no syntax error, so that it can be edited safely. */
  editable: boolean;
}

export function parseSettings(text: string): ParsedSettings {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const lineAt = (offset: number): number => text.slice(0, offset).trimEnd().split('\n').length;
  const lineOf = (offset: number): number => lineAt(offset + 1);
  const mistakes: Mistake[] = errors.slice(0, 1).map(({ error, offset }) => ({
    line: lineOf(offset),
    message: printParseErrorCode(error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase(),
  }));
  const notAnObject = root ? root.type !== 'object' : errors.length > 0;
  const cutShort = errors.some(({ offset }) => offset >= text.trimEnd().length);
  // Blanking the comments keeps every offset.
  const words = [...stripComments(text, ' ').matchAll(/[a-z]+/gi)];

  const values: SettingsChanges[] = [];
  for (const setting of SETTING_NAMES) {
    const found = root && valueAt(root, setting.split('.'));
    const leaf = setting.split('.').at(-1)!;
    const lookalike = words.find(
      // A stray character may have split the name in two.
      ([word], at) => resembles(word, leaf) || resembles(word + (words[at + 1]?.[0] ?? ''), leaf),
    );
    if (found) {
      const { success, output, issues } = v.safeParse(settingsChangesSchema, found.value);
      if (success) values.push(output);
      else mistakes.push({ setting, line: lineOf(found.offset), message: issues[0].message });
    } else if (lookalike) {
      const message = `"${setting}" is misspelled, misplaced or has no value`;
      mistakes.push({ setting, line: lineOf(lookalike.index), message });
    } else if (notAnObject || cutShort) {
      const message = notAnObject ? 'this is not a JSON object' : 'the file ends too soon';
      mistakes.push({ setting, line: lineAt(notAnObject ? 0 : text.length), message });
    }
  }
  const format = root && (findNodeAtLocation(root, ['format'])?.value as unknown);
  return { format, values, mistakes, editable: errors.length === 0 && !notAnObject };
}

/** The text with one value changed. Comments, layout and unknown keys stay. */
export function withValue(text: string, name: string, value: unknown): string {
  const path = name.split('.');
  const root = parseTree(text);
  const parent = root && findNodeAtLocation(root, path.slice(0, -1));
  // A field cannot be set in something that is not an object.
  if (parent && parent.type !== 'object') text = withValue(text, path[0]!, {});
  const formattingOptions = { insertSpaces: true, tabSize: 2 };
  return applyEdits(text, modify(text, path, value, { formattingOptions }));
}

/** The part of the file that gives one setting, as in `{ history: { lines: 5 } }`, and where it is. */
function valueAt(
  node: Node,
  [key, ...rest]: string[],
): { value: unknown; offset: number } | undefined {
  if (key === undefined || node.type !== 'object') {
    // The schema would take an array for an object with no fields.
    return { value: node.type === 'array' ? null : getNodeValue(node), offset: node.offset };
  }
  // As in JSON.parse, the last of two equal keys counts.
  const child = node.children?.findLast(({ children }) => children?.[0]?.value === key)
    ?.children?.[1];
  const found = child && valueAt(child, rest);
  return found && { value: { [key]: found.value }, offset: found.offset };
}

/** Whether a word is probably meant as this name: the same but for case, an ending or a slip or two. */
function resembles(word: string, name: string): boolean {
  const [a, b] = [word.toLowerCase(), name.toLowerCase()];
  return a.startsWith(b) || isWithinEdits(a, b, b.length > 5 ? 2 : 1);
}

/** An edit adds, drops or changes a letter, or swaps two. */
function isWithinEdits(a: string, b: string, edits: number): boolean {
  if (a === b) return true;
  if (a[0] === b[0]) return isWithinEdits(a.slice(1), b.slice(1), edits);
  const swapped = a.slice(1, 2) + a.slice(0, 1) + a.slice(2);
  const tries = [
    [a.slice(1), b],
    [a, b.slice(1)],
    [a.slice(1), b.slice(1)],
    [swapped, b],
  ] as const;
  return edits > 0 && tries.some(([x, y]) => isWithinEdits(x, y, edits - 1));
}
