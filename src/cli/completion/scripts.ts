/*
 * Each script passes the words before the cursor to `everpane completion --for`, and offers the
 * lines that it prints. So a script that a user has saved stays right after an update.
 */

const BASH = `_everpane() {
  local candidate quoted piece word= words=() typed=$2 rest=\${COMP_LINE:0:COMP_POINT}
  # bash also splits a word at ":" and "=", as in dev:web. Such pieces are joined again.
  for piece in "\${COMP_WORDS[@]:0:COMP_CWORD}"; do
    rest=\${rest#*"$piece"} word+=$piece
    [[ $rest == [[:space:]]* ]] && words+=("$word") word=
  done
  word+=\${rest#"\${rest%%[![:space:]]*}"}
  # readline replaces only the last piece, so each candidate loses what comes before that.
  local before=\${word%"$typed"}
  local kept=\${before//[\\\\\\"\\']/}
  COMPREPLY=()
  while IFS= read -r candidate; do
    [[ $candidate == "$kept"* ]] || continue
    candidate=\${candidate#"$kept"}
    printf -v quoted %q "$candidate"
    [[ $candidate == "$typed"* || $quoted == "$typed"* ]] || continue
    # Inside an open quote, readline adds the closing one and nothing needs escaping.
    [[ $before == *[\\"\\'] ]] && quoted=$candidate
    COMPREPLY+=("$quoted")
  done < <("$1" completion bash --for -- "\${words[@]:1}" "$word" 2>/dev/null)
}
complete -o default -F _everpane everpane
`;

const ZSH = `#compdef everpane
_everpane() {
  local -a candidates
  candidates=(\${(f)"$("$words[1]" completion zsh --for -- "\${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -a candidates || _files
}
if [[ $funcstack[1] == _everpane ]]; then _everpane "$@"; else compdef _everpane everpane; fi
`;

const FISH = `function __everpane_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    $words[1] completion fish --for -- $words[2..] "$current" 2>/dev/null
    or __fish_complete_path "$current"
end
complete -c everpane -f -a '(__everpane_complete)'
`;

export const COMPLETION_SCRIPTS: Record<string, string> = { bash: BASH, zsh: ZSH, fish: FISH };
