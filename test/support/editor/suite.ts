import { afterAll, afterEach, beforeAll } from 'vitest';
import { Editor, type EditorOptions } from './editor';
import type { EditorWindow } from './window';

/**
 * Gives a test file one editor with one window, since each costs seconds. The callback receives
 * them before the first test. A failed test leaves a picture in `.cache/screenshots`.
 */
export function withEditor(
  options: EditorOptions,
  ready: (editor: Editor, window: EditorWindow) => unknown,
): void {
  let editor: Editor | undefined;
  let window: EditorWindow | undefined;
  beforeAll(async () => {
    editor = await Editor.start(options);
    window = await editor.open();
    await ready(editor, window);
  });
  afterEach(async ({ task }) => {
    if (task.result?.state === 'fail')
      await window?.screenshot(task.name.replace(/\W+/g, '-').slice(0, 60));
  });
  afterAll(() => editor?.stop());
}
