# shellcheck shell=bash
# _mqlab_offers PROGRAM SECOND-WORD PREVIOUS-WORD TYPED: what may stand here, one to a line.
# FILE and DIR are left for the shell to expand.
_mqlab_offers() {
    local command=${1##*/} takes=''
    [[ $command == mqlab && -n $(_mqlab_takes "mqlab $2" options) ]] && command="mqlab $2"
    [[ $3 == --* ]] && takes=$(_mqlab_takes "$command" "$3")
    [[ -z $takes && $4 != -* ]] && takes=$(_mqlab_takes "$command" operands)
    [[ -z $takes ]] && takes=$(_mqlab_takes "$command" options)
    takes=${takes/SCENARIO/FILE|@SCENARIOS@}
    takes=${takes/LESSON/FILE|@LESSONS@}
    tr '|' '\n' <<<"$takes" | grep -Ex 'FILE|DIR|[[:lower:][:digit:]-]+'
}
