/** A terminal's tab in the editor area, as `vscode.window.tabGroups` describes it. */
export interface TerminalEditor {
  /** The same object from one event to the next, until the editor rebuilds its list of all tabs. */
  key: object;
  label: string;
  /** It is the active tab of the active group. */
  isCurrent: boolean;
}

/**
 * Works out which terminal each tab in the editor area shows. The API tells only a tab's label
 * (`TabInputTerminal` is empty), and most terminals are called `bash`, so namesakes are followed from
 * one event to the next. A tab stays unmatched until there is evidence, and nothing is guessed.
 */
export class EditorTabMatcher<Terminal extends { readonly name: string }> {
  private matches: { editor: TerminalEditor; terminal: Terminal | undefined }[] = [];
  private expected: Terminal | undefined;
  private lastOpened: object | undefined;

  terminalOf(key: object): Terminal | undefined {
    return this.matches.find(({ editor }) => editor.key === key)?.terminal;
  }

  has(terminal: Terminal | undefined): boolean {
    return terminal !== undefined && this.matches.some((match) => match.terminal === terminal);
  }

  /** The next new tab is this terminal's. */
  expect(terminal: Terminal): void {
    this.expected = terminal;
  }

  /** To be called on every change of the tabs, with all of the terminals' tabs in order. */
  update(editors: TerminalEditor[], terminals: readonly Terminal[], active?: Terminal): void {
    const before = this.matches;
    const isKnown = ({ key }: TerminalEditor): boolean =>
      before.some(({ editor }) => editor.key === key);
    const gone = before.filter(({ editor }) => !editors.some(({ key }) => key === editor.key));
    this.matches = editors.map((editor) => ({ editor, terminal: this.terminalOf(editor.key) }));

    for (const match of this.matches.filter(({ terminal }) => !terminal)) {
      const { label } = match.editor;
      const namesakes = terminals.filter(({ name }) => name === label);
      // A rebuilt list keeps its order, and a dragged tab opens in one group and then closes in the other.
      const mayInherit = !isKnown(match.editor) || match.editor.key === this.lastOpened;
      const predecessor = gone.findIndex(({ editor }) => mayInherit && editor.label === label);
      const inherited = predecessor < 0 ? undefined : gone.splice(predecessor, 1)[0]?.terminal;
      if (inherited) this.assign(match, inherited);
      else if (this.expected && predecessor < 0 && !isKnown(match.editor))
        this.assign(match, this.expected);
      else if (namesakes.length === 1) this.assign(match, namesakes[0]!);
    }
    const opened = editors.filter((editor) => !isKnown(editor));
    if (opened.length > 0) this.lastOpened = opened.length === 1 ? opened[0]!.key : undefined;
    // A terminal that was the active one before its tab opened is told by having no namesake left.
    const unmatched = terminals.filter((one) => one.name === active?.name && !this.has(one));
    if (active && unmatched.length === 1 && unmatched[0] === active) this.activated(active);
  }

  /** A terminal that is moved to the editor area becomes the active one just after its tab opens. */
  activated(terminal: Terminal): void {
    const current = this.matches.find(({ editor }) => editor.isCurrent);
    if (current && !current.terminal && current.editor.label === terminal.name)
      this.assign(current, terminal);
  }

  private assign(match: { terminal: Terminal | undefined }, terminal: Terminal): void {
    for (const other of this.matches) if (other.terminal === terminal) other.terminal = undefined;
    if (this.expected === terminal) this.expected = undefined;
    match.terminal = terminal;
  }
}
