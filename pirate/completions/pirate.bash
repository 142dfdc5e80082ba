# shellcheck shell=bash
_pirate() {
    local word=${COMP_WORDS[COMP_CWORD]} commands='record report plot export dump compare pairs scan stat check doctor'
    local logs='--requests --request-fields --request-unit --request-time --request-clock'
    local analysis="--work --region $logs" options i
    local recording='--ways --sizes --pirate-size --target-cpu --pirate-cpu --pirates
        --allow-sibling --cache-size --cache-ways --line-size --work --functions --allocations --coz --counters
        --target-event --pirate-event --target-raw-event --sample-period --sample-freq
        --target-heat-time --kernel --load-timing --no-reference --seed --pid --delay --duration
        --detach --runs --budget --warmup --setup --prepare --cleanup --input --ignore-failure
        --log-dir --control --output --label --quiet --no-occupancy --probe --pressure --with --client '$logs
    case ${COMP_WORDS[1]} in
    report) options="$analysis --json --markdown --functions --data --causes --what-if" ;;
    plot) options="$analysis --output --metric --axis" ;;
    export) options="$analysis --format --table --metric --output --columns --fs --no-header --no-aggregate" ;;
    dump) options= ;;
    compare) options="$recording --record --threshold --gate --region --json --markdown --plot" ;;
    pairs) options="$recording --json --markdown --plot" ;;
    scan) options="$recording --json --markdown --plot --parameter-list --parameter-scan --parameter-step-size" ;;
    check) options="$analysis --max-p99 --max-slowdown --at --max-working-set --max-misses --max-rss --strict --allow-untrusted --json" ;;
    stat) options='--pid --interval --probe --json --output' ;;
    doctor) options='--json --cache-size' ;;
    *) options="$recording --dry-run --json" ;;
    esac

    COMPREPLY=()
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [ "${COMP_WORDS[i]}" = -- ]; then
            [ $((i + 1)) != "$COMP_CWORD" ] || mapfile -t COMPREPLY < <(compgen -c -- "$word")
            return
        fi
    done
    if [[ $word == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$options --help" -- "$word")
    elif [ "$COMP_CWORD" = 1 ]; then
        mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$word")
    fi
}
complete -o default -F _pirate pirate
