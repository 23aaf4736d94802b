# shellcheck shell=bash
_mqlab() {
    local previous=$3 typed=$2 second='' offer
    ((COMP_CWORD > 1)) && second=${COMP_WORDS[1]}
    # Bash splits --on=sim into three words.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    COMPREPLY=()
    for offer in $(_mqlab_offers "$1" "$second" "$previous" "$typed"); do
        case $offer in
        FILE) mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- "$typed") ;;
        DIR) mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -d -- "$typed") ;;
        "$typed"*) COMPREPLY+=("$offer") ;;
        esac
    done
}
complete -o filenames -F _mqlab mqlab mqlabd
