# Bash completion for sbx. It reads the commands and options from sbx's own help.

_sbx() {
    local sbx=${1/#\~/$HOME} word=$2 previous=$3 choices i
    COMPREPLY=()

    for ((i = 2; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            # What follows is another program's command line.
            if declare -F _command_offset >/dev/null; then
                _command_offset $((i + 1))
            elif ((COMP_CWORD == i + 1)); then
                mapfile -t COMPREPLY < <(compgen -c -- "$word")
            fi
            return 0
        fi
    done

    if ((COMP_CWORD == 1)); then
        choices="$("$sbx" --help | sed -nE 's/^  ([a-z]+)  .*/\1/p') --help --version"
    elif [[ $previous == --mode ]]; then
        choices="elevated unelevated"
    elif [[ $word != -* && ($previous == --profile || $previous == profiles) ]]; then
        choices=$("$sbx" profiles | cut -d ' ' -f 1)
    elif [[ $word == -* ]]; then
        choices=$("$sbx" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -nE 's/^ +(-[a-zA-Z], )?(--[a-z-]+).*/\2/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _sbx sbx
