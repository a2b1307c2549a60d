# shellcheck shell=bash
# Bash completion for aktune. Commands and options come from its --help, so they are never stale.

_aktune_words() {
    local program=$1 current=$2 previous=$3 command=tune
    [[ $COMP_CWORD -gt 1 && ${COMP_WORDS[1]} != -* ]] && command=${COMP_WORDS[1]}
    case $previous in
    --type | --types | --out-type | --acctype)
        echo bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 c64 c128 ;;
    --op | --ops) echo add mul min max and or xor logaddexp ;;
    --operation) echo scan reduce findall ;;
    --segments) echo heads keys offsets ;;
    --target) echo opencl cuda:sm_{75,80,90,100} ;;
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
