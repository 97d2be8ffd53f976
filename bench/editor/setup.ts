import { Editor, type EditorOptions } from '../../test/support/editor/editor';
import type { EditorWindow } from '../../test/support/editor/window';

/** The profiles that are compared: a pane, and the built-in terminal. Both run bash. */
export const PROFILES = ['Everpane', 'bash'] as const;

export async function inEditor<T>(
  use: (window: EditorWindow, editor: Editor) => Promise<T>,
  options?: EditorOptions,
): Promise<T> {
  const editor = await Editor.start(options);
  try {
    return await use(await editor.open(), editor);
  } finally {
    await editor.stop();
  }
}

/** Waits until the last row drawn in the focused terminal is this text. The page checks once a frame. */
export async function lastRowIs({ page }: EditorWindow, text: string): Promise<void> {
  await page.waitForFunction(
    (text) =>
      [...document.querySelectorAll('.xterm.focus .xterm-rows > div')]
        .map((row) => row.textContent.trim())
        .findLast(Boolean) === text,
    text,
    { timeout: 0 },
  );
}
