# shellcheck shell=bash
# Bash completion for aktune. The words come from aktune's own help and messages, so they are never stale.

# The values of an option, which aktune lists when it is given a wrong one.
_aktune_choices() {
    local program=$1 option=$2 operation=scan k
    for ((k = 1; k + 1 < COMP_CWORD; k++)); do
        [[ ${COMP_WORDS[k]} == --operation ]] && operation=${COMP_WORDS[k + 1]}
    done
    "$program" explain --device host --operation "$operation" "$option" '?' 2>&1 | sed -n 's/.*choose from//p'
}

_aktune_words() {
    local program=$1 current=$2 previous=$3 command=tune
    [[ $COMP_CWORD -gt 1 && ${COMP_WORDS[1]} != -* ]] && command=${COMP_WORDS[1]}
    case $previous in
    --type | --types | --out-type | --acctype | --columns) _aktune_choices "$program" --type ;;
    --op | --ops) _aktune_choices "$program" --op ;;
    --operation | --segments) _aktune_choices "$program" "$previous" ;;
    --target) echo opencl opencl:{amd,intel} cuda:sm_{75,80,90,100} ;;
    --device) "$program" devices | awk 'NR > 1 { print $1 }' ;;
    --algorithm) "$program" variants --device host | grep -o '^[a-z0-9_]\+' ;;
    *)
        if [[ $current == -* ]]; then
            "$program" "$command" --help | sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p'
        elif [[ $COMP_CWORD == 1 || $command == help ]]; then
            "$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p'
        fi ;;
    esac
}

_aktune() {
    mapfile -t COMPREPLY < <(compgen -W "$(_aktune_words "$@" 2>/dev/null)" -- "$2")
}

complete -o default -F _aktune aktune
