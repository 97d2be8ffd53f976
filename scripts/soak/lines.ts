/** Fills a line to just under the narrowest pane, so that no resize can cut one that is half printed. */
const PADDING = 'é漢.'.repeat(8);
export const NARROWEST = 60;

/**
 * What each pane runs. It numbers every line itself, and a pasted line brings the number that it
 * should get, so input that is lost, repeated or crossed shows as well as output.
 */
export const PROGRAM = `
stty -echo; n=1; echo "$0 1 ${PADDING}"
while read -r verb rest; do
  case $verb in
    flood) seq -f "$0 %.0f ${PADDING}" $((n + 1)) $((n + rest)); n=$((n + rest)) ;;
    say) n=$((n + 1)); echo "$0 $n $rest" ;;
    exit) exit "$rest" ;;
    *) echo "unexpected input: $verb $rest" ;;
  esac
done`;

export function pasted(tag: string, number: number): string {
  return `say ${tag}:${number} ${PADDING.slice(0, 9)}\n`;
}

/** Throws unless these are the pane's lines from 1 on. With `cut`, the last may be unfinished. */
export function checkLines(where: string, tag: string, lines: string[], cut: boolean): number {
  const whole = cut ? lines.slice(0, -1) : lines;
  for (const [index, line] of whole.entries()) {
    const head = `${tag} ${index + 1} `;
    if (line === head + PADDING || line === head + pasted(tag, index + 1).slice(4, -1)) continue;
    const around = JSON.stringify(lines.slice(Math.max(0, index - 2), index + 3));
    throw new Error(`${where}: line ${index + 1} of ${tag} is wrong. Around it: ${around}`);
  }
  return whole.length;
}
