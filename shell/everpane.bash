# Everpane's marks for bash 3.2 and later. bash reads this file in place of ~/.bashrc.

if [[ -n ${EVERPANE_LOGIN-} ]]; then
  # A true login shell would ignore this file, so its start-up files are read here.
  unset EVERPANE_LOGIN
  if [[ -r /etc/profile ]]; then . /etc/profile; fi
  if [[ -r ~/.bash_profile ]]; then . ~/.bash_profile
  elif [[ -r ~/.bash_login ]]; then . ~/.bash_login
  elif [[ -r ~/.profile ]]; then . ~/.profile
  fi
elif [[ -r ~/.bashrc ]]; then
  . ~/.bashrc
fi

if [[ -n ${EVERPANE_HOME-} && :$PATH: != *":$EVERPANE_HOME/bin:"* ]]; then
  PATH=$EVERPANE_HOME/bin:$PATH
fi

__everpane_version=$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1]))
__everpane_ran=0
__everpane_armed=0
__everpane_entry=

# Sends a mark that carries text.
__everpane_report() {
  builtin local text
  text=${2//\\/\\\\}
  text=${text//;/\\x3b}
  text=${text//$'\n'/\\x0a}
  text=${text//$'\r'/\\x0d}
  text=${text//$'\t'/\\x09}
  text=${text//$'\a'/\\x07}
  text=${text//$'\e'/\\x1b}
  builtin printf '\e]633;%s%s\a' "$1" "$text" >&2
}

# Only the history has the line as typed. If that has not moved, the line was kept out of it, and
# the backend reads it off the screen.
__everpane_line() {
  builtin local entry
  entry=$(HISTTIMEFORMAT= builtin history 1)
  if [[ $entry != "$__everpane_entry" ]]; then
    __everpane_report 'E;' "${entry#*[0-9][ *] }"
  fi
}

# Runs before the user's prompt commands, so that what they print is not the command's output.
__everpane_finish() {
  builtin local status=$?
  if ((__everpane_ran)); then builtin printf '\e]633;D;%s\a' "$status" >&2; fi
  __everpane_ran=0
  __everpane_armed=0
  builtin return "$status"
}

# Puts that first, also after the user has assigned to PROMPT_COMMAND again.
__everpane_lead() {
  builtin local first="${PROMPT_COMMAND-}" theirs
  if [[ $first == __everpane_finish || $first == $'__everpane_finish\n'* ]]; then
    builtin return 0
  elif ((__everpane_version < 501)) || [[ $first == *__bp_* ]]; then
    # bash-preexec looks for itself in the first entry of a list.
    PROMPT_COMMAND=$'__everpane_finish\n'$first
  else
    # Each entry of a list sees the command's own PIPESTATUS. The user's first entry is our second.
    theirs=${PROMPT_COMMAND[1]:-:}
    PROMPT_COMMAND=(__everpane_finish "${first//__everpane_finish/"$theirs"}" "${PROMPT_COMMAND[@]:2}")
  fi
}

# Runs after the user's prompt commands, since a theme may build its prompt anew each time.
__everpane_ready() {
  __everpane_finish && :
  builtin local status=$? start='\[\e]633;A\a\]' end='\[\e]633;B\a\]' run='\e]633;C\a'
  # The subscript is the one way for a prompt to set a variable in the shell itself.
  builtin local note='$(__everpane_line)${__everpane_none[__everpane_ran=1]-}'
  __everpane_lead
  __everpane_report 'P;Cwd=' "$PWD"
  __everpane_entry=$(HISTTIMEFORMAT= builtin history 1)
  if [[ ${PS1=} != "$start"*"$end" ]]; then
    PS1=${PS1//"$start"/}
    PS1=$start${PS1//"$end"/}$end
  fi
  # After a syntax error in eval, bash 5.2 reads freed memory if PS0 has been assigned to.
  if ((__everpane_version >= 404)); then
    if ! builtin shopt -q promptvars; then note= __everpane_ran=1; fi
    if [[ ${PS0=} != *"$run"* ]]; then PS0+=$note$run; fi
  fi
  # Another shell that inherited these would send marks that it cannot keep up.
  builtin export -n PS0 PS1 PROMPT_COMMAND
  __everpane_armed=1
  builtin return "$status"
}

# Stands in for PS0, which came with bash 4.4. Its argument becomes $_ again.
__everpane_start() {
  builtin local status=$?
  if ((__everpane_armed)) && [[ -z ${COMP_LINE-} && $BASH_COMMAND != __everpane_* ]]; then
    __everpane_armed=0
    __everpane_ran=1
    __everpane_line
    builtin printf '\e]633;C\a' >&2
  fi
  # The user's own trap may read the status. Without one, a failure could skip the command.
  if [[ -n ${__everpane_trap[2]-} ]]; then builtin return "$status"; fi
}

if ((__everpane_version < 501)); then
  PROMPT_COMMAND=${PROMPT_COMMAND-}$'\n__everpane_ready'
elif [[ ${PROMPT_COMMAND=} == *__bp_* ]]; then
  PROMPT_COMMAND+=(__everpane_ready)
else
  PROMPT_COMMAND=(__everpane_finish "${PROMPT_COMMAND[@]}" __everpane_ready)
fi
__everpane_lead

if ((__everpane_version < 404)); then
  if [[ $PROMPT_COMMAND == *__bp_* ]]; then
    preexec_functions+=(__everpane_start)
  else
    builtin eval "__everpane_trap=($(builtin trap -p DEBUG))"
    builtin trap '__everpane_start "$_"'$'\n'"${__everpane_trap[2]-}" DEBUG
  fi
fi
