# shellcheck shell=sh
# Runs the plain ranks of one host: main DIRECTORY RANKS PROGRAM ARGUMENTS...
#
# 1. The script prints the verdict of readiness.sh.
# 2. After "ready", a line on stdin starts the ranks. Unless it is empty, it
#    names a FIFO that holds the input of rank 0.
# 3. A further line is "stop", or the name of a signal for the ranks.
# 4. The end of stdin kills whatever is left. sshd closes stdin when this shell
#    exits, and when the launcher is gone.
#
# sshd gives each session its own process group, so "kill 0" reaches the ranks,
# their children, and nothing else.

# Reports to collect_statuses, with "late" if the others outlast a failure.
run_rank() {
    trap : TERM
    (
        if [ "$mh_rank" = 0 ] && [ -n "$mh_input" ]; then
            exec <"$mh_input"
            rm -f "$mh_input"
        fi
        set_environment
        export MHSTARTER_RANK="$mh_rank"
        exec "$@" >&4 2>&5 3<&- 4>&- 5>&-
    ) &
    trap '' TERM USR1 USR2
    echo "started $!"
    wait $!
    mh_status=$?
    kill -s KILL -- "-$!"
    echo "ended $! $mh_status"
    [ "$mh_status" = 0 ] || { sleep 3; echo late; }
}

watch_launcher() {
    trap '' TERM PIPE USR1 USR2
    while read -r mh_order <&3; do echo "$mh_order"; done
    # If rank 0 never opened the FIFO, opening it releases the writer.
    # shellcheck disable=SC2094 # Nothing is read or written.
    [ ! -p "$mh_input" ] || rm -f "$mh_input" <>"$mh_input"
    # While collect_statuses runs, it knows better what to kill.
    echo gone && sleep 1
    kill -s KILL 0
}

# A rank may found a process group of its own, as timeout(1) does.
signal_founded_groups() {
    for mh_id in $mh_started; do
        case "$mh_ended " in
            *" $mh_id "*) ;;
            *) kill -s "$1" -- "-$mh_id" ;;
        esac
    done
}

signal_ranks() {
    kill -s "$1" 0
    signal_founded_groups "$1"
}

# Exits with the first failure, once every rank has ended.
collect_statuses() {
    trap '' TERM USR1 USR2
    mh_first=0 mh_started='' mh_ended='' mh_starting=$# mh_signals=''
    while [ $# -gt 0 ] && read -r mh_event mh_id mh_status; do
        case $mh_event in
            started) mh_started="$mh_started $mh_id" mh_starting=$((mh_starting - 1)) mh_status=0 ;;
            ended) mh_ended="$mh_ended $mh_id"; shift ;;
            stop) mh_status=143 ;;
            USR[12]) mh_signals="$mh_signals $mh_event" mh_status=0 ;;
            late) signal_founded_groups KILL; break ;;
            gone) signal_founded_groups KILL; kill -s KILL 0 ;;
        esac
        if [ "$mh_first" = 0 ] && [ "$mh_status" != 0 ]; then
            mh_first=$mh_status
            signal_ranks TERM
        fi
        # Until it has reported, run_rank would die of these.
        if [ "$mh_starting" = 0 ]; then
            for mh_signal in $mh_signals; do signal_ranks "$mh_signal"; done
            mh_signals=''
        fi
    done
    exit "$mh_first"
}

main() {
    confirm "$1" "$3"
    mh_ranks=$2
    shift 2
    read -r mh_input || exit
    trap : TERM USR1 USR2
    exec 3<&0 4>&1 5>&2 2>/dev/null
    # shellcheck disable=SC2086 # One argument for each rank.
    {
        watch_launcher &
        for mh_rank in $mh_ranks; do run_rank "$@" </dev/null & done
    } | collect_statuses $mh_ranks
    exit
}
