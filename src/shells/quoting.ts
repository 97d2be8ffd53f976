/**
 * One word of a command line that bash, zsh and fish all read alike. They differ over a quote or a
 * backslash inside single quotes, so those stand outside.
 */
export function portableWord(word: string): string {
  if (/^[\w@+:,./-][\w@%+=:,./-]*$/.test(word)) return word;
  return word.replace(/['\\]|[^'\\]+/g, quotePart) || "''";
}

function quotePart(part: string): string {
  return part === "'" || part === '\\' ? `\\${part}` : `'${part}'`;
}

/** A literal string of PowerShell's, which takes curly quotes for straight ones. */
export function powerShellString(text: string): string {
  return `'${text.replace(/['\u2018-\u201b]/g, '$&$&')}'`;
}

/** Whether every shell takes this for one word, and leaves it as it is. */
export function isPlainWord(word: string): boolean {
  return /^(?:--?)?[a-z/][\w/-]*(?:\.[\w/-]+)*$|^(?:0|[1-9]\d{0,8})$/i.test(word);
}
