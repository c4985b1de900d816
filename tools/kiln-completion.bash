# Bash completion for kiln.

_kiln_words() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

# Completes the last item of a list with commas.
_kiln_list() {
    local last=${2##*,}
    mapfile -t COMPREPLY < <(compgen -P "${2%"$last"}" -W "$1" -- "$last")
}

_kiln_paths() {
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "$1" -- "$2")
}

# The parts of the standard library, which lies beside the kiln that is being completed.
_kiln_library() {
    local program file
    program=$(type -P -- "${COMP_WORDS[0]}") && program=$(realpath -- "$program") || return
    for file in "${program%/*}"/../share/kiln/std/*.yaml; do
        [ ! -f "$file" ] || echo "std/$(basename "$file" .yaml)"
    done
}

_kiln_specs() {
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(
        compgen -d -- "$1"
        compgen -f -- "$1" | grep -E '\.(ya?ml|json)$'
        [[ $1 != std* ]] || compgen -W "$(_kiln_library)" -- "$1"
    )
}

_kiln_options() {
    local reading="-I -D --unchecked -Werror --diagnostics"
    local compiling="$reading --arch --cuda-path --cpu -g --untuned --sanitize -j --no-cache"
    compiling+=" --dump-after --skip-pass"
    case $1 in
    build) echo "$compiling --host --only -o --emit --depfile --python --loose-defines" ;;
    check) echo "$reading --advice" ;;
    run) echo "$compiling --device --grid --block --save --json --time" ;;
    explain) echo "$compiling --host --only" ;;
    doctor) echo "--cuda-path" ;;
    esac
}

_kiln() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local architectures="sm_75 sm_80 sm_86 sm_87 sm_88 sm_89 sm_90 sm_100 sm_103 sm_110 sm_120 sm_121"
    local processors="x86-64 x86-64-v2 x86-64-v3 x86-64-v4 generic carmel cortex-a57 cortex-a72
        cortex-a76 cortex-a78ae neoverse-n1 neoverse-n2 neoverse-v1 neoverse-v2"
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        case $word in
        -*) _kiln_words "--help --version" "$word" ;;
        *) _kiln_words "build check run explain schema doctor" "$word" ;;
        esac
        return
    fi
    case $previous in
    --arch) _kiln_list "none all all-major $architectures" "$word" ;;
    --emit) _kiln_list "ptx ll cubin json ir" "$word" ;;
    --host) _kiln_words "x86_64 aarch64" "$word" ;;
    --cpu) _kiln_words "$processors" "$word" ;;
    --device) _kiln_words "cpu cuda check" "$word" ;;
    --diagnostics) _kiln_words "plain colour json" "$word" ;;
    -o | -I | --cuda-path) _kiln_paths -d "$word" ;;
    --depfile) _kiln_paths -f "$word" ;;
    -D | -j | --dump-after | --skip-pass | --grid | --block | --save) ;;
    *)
        case $word in
        -*) _kiln_words "$(_kiln_options "${COMP_WORDS[1]}") --help" "$word" ;;
        *) _kiln_specs "$word" ;;
        esac
        ;;
    esac
}

complete -F _kiln kiln
