# Everpane's marks for zsh. zsh finds this file through ZDOTDIR, which is given back at once, so
# every other start-up file is read just as it would have been.

if (( ${+EVERPANE_ZDOTDIR} )); then
  ZDOTDIR=$EVERPANE_ZDOTDIR
  unset EVERPANE_ZDOTDIR
else
  unset ZDOTDIR
fi

# These are defined before the user's aliases are.

# Sends a mark that carries text. A theme may have redirected stdout while it starts.
__everpane_report() {
  emulate -L zsh
  local text=${2//\\/\\\\} code
  for code in 3b 0a 0d 09 07 1b; do text=${text//${(#):-0x$code}/\\x$code}; done
  print -rn -- $'\e]633;'$1$text$'\a' >/dev/tty
}

__everpane_start() {
  emulate -L zsh
  typeset -g __everpane_ran=1
  # The end is marked before any hook prints, and the function `precmd` runs ahead of the list.
  precmd_functions=(__everpane_finish ${precmd_functions:#__everpane_finish})
  if (( ${+functions[precmd]} )) && [[ $functions[precmd] != *__everpane_finish* ]]; then
    functions[precmd]=$'__everpane_finish\n'$functions[precmd]
  fi
  __everpane_report 'E;' $1
  __everpane_report C
}

__everpane_finish() {
  local result=$?
  emulate -L zsh
  if (( __everpane_ran )); then __everpane_report 'D;' $result; fi
  typeset -g __everpane_ran=0
  # What is scheduled runs after every hook, and so after a theme has built its prompt.
  [[ -n ${(M)zsh_scheduled_events:#*__everpane_ready} ]] || sched +0 __everpane_ready
  return result
}

__everpane_ready() {
  emulate -L zsh
  local start=$'%{\e]633;A\a%}' end=$'%{\e]633;B\a%}'
  (( ${precmd_functions[(Ie)__everpane_finish]} )) || precmd_functions+=(__everpane_finish)
  preexec_functions=(${preexec_functions:#__everpane_start} __everpane_start)
  __everpane_report 'P;Cwd=' $PWD
  PS1=${${PS1//$start}//$end}
  if [[ -o prompt_percent ]]; then PS1=$start$PS1$end; fi
  # Another shell that inherited it would send marks that it cannot keep up.
  typeset -g +x PS1
}

__everpane_begin() {
  emulate -L zsh
  if [[ -n $EVERPANE_HOME ]] && (( ! ${path[(Ie)$EVERPANE_HOME/bin]} )); then
    path=($EVERPANE_HOME/bin $path)
  fi
  unfunction __everpane_begin
  __everpane_ready
}

# This runs just before the first prompt, whatever the user's files do to the lists of hooks.
zmodload zsh/sched && sched +0 __everpane_begin

if [[ -r ${ZDOTDIR-$HOME}/.zshenv ]]; then
  source "${ZDOTDIR-$HOME}/.zshenv"
fi
