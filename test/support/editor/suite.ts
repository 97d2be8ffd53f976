import { afterEach, test as base } from 'vitest';
import { Editor, type EditorOptions } from './editor';
import type { EditorWindow } from './window';

/** Holds the editor that the last file left for the next, and stops it after the last file of all. */
const test = base.extend<{ $worker: { spare: { editor?: Editor } } }>({
  spare: [
    // eslint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from this pattern
    async ({}, use) => {
      const spare: { editor?: Editor } = {};
      await use(spare);
      await spare.editor?.stop();
    },
    { scope: 'worker' },
  ],
});

/**
 * Gives a test file an editor with one new window, no panes, and only the given settings and files.
 * The callback receives them before the first test. Files share the server and the browser, unless
 * one changes the server. A failed test prints the log, and leaves a picture in `.cache/screenshots`.
 */
export function withEditor(
  options: Pick<EditorOptions, 'settings' | 'files'>,
  ready: (editor: Editor, window: EditorWindow) => unknown,
): void {
  let editor: Editor | undefined;
  let window: EditorWindow | undefined;
  test.beforeAll(async ({ spare }) => {
    [editor, spare.editor] = [spare.editor, undefined];
    if (editor) await editor.prepare(options);
    else editor = await Editor.start(options);
    window = await editor.open();
    await ready(editor, window);
  });
  afterEach(async ({ task }) => {
    if (task.result?.state !== 'fail') return;
    console.error(editor?.extensionLog());
    if (window && !window.page.isClosed())
      await window.screenshot(task.name.replace(/\W+/g, '-').slice(0, 60));
  });
  test.afterAll(async ({ spare }, file) => {
    const failed = file.tasks.some(({ result }) => result?.state === 'fail');
    try {
      if (failed || !window || !editor?.isReusable) return;
      await editor.clear();
      [spare.editor, editor] = [editor, undefined];
    } finally {
      await editor?.stop();
    }
  });
}
