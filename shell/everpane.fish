# Everpane's marks for fish 3.1 and later. fish reads this file after the user's own.

if set -q EVERPANE_HOME; and not contains -- $EVERPANE_HOME/bin $PATH
    set -gx PATH $EVERPANE_HOME/bin $PATH
end

# Sends a mark that carries text.
function __everpane_report --argument-names kind text
    set -l lines (
        string replace -a -- \\ \\\\ $text |
        string replace -a -- \; \\x3b |
        string replace -a -- \r \\x0d |
        string replace -a -- \t \\x09 |
        string replace -a -- \a \\x07 |
        string replace -a -- \e \\x1b
    )
    printf '\e]633;%s%s\a' $kind (string join -- \\x0a $lines)
end

function __everpane_start --on-event fish_preexec
    __everpane_report 'E;' "$argv"
    printf '\e]633;C\a'
    set -g __everpane_generation $status_generation
end

function __everpane_finish --on-event fish_postexec
    set -l result $status
    # `set`, and a job in the background, leave the status of the command before.
    if set -q status_generation; and test "$status_generation" = "$__everpane_generation"
        set result 0
    end
    printf '\e]633;D;%s\a' $result
end

set -g __everpane_prompts 0

# A theme or a virtual environment may replace the prompt at any time, and may call the one before.
function __everpane_ready --on-event fish_prompt
    __everpane_report 'P;Cwd=' $PWD
    printf '\e]633;A\a'
    functions -q fish_prompt; or return
    functions fish_prompt | string match -q '*633;B*'; and return
    set __everpane_prompts (math $__everpane_prompts + 1)
    set -l prompt __everpane_prompt_$__everpane_prompts
    functions --copy fish_prompt $prompt
    function fish_prompt --inherit-variable prompt
        set -l lines ($prompt $argv)
        set -q lines[1]; or set lines ''
        set lines[-1] $lines[-1](printf '\e]633;B\a')
        printf '%s\n' $lines
    end
end
