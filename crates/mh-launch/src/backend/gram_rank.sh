# shellcheck shell=sh disable=SC2154 # The sender sets the variables.
# Runs one rank of a Globus job: run_plain_rank or run_mpi_rank, with the command.
#
# GRAM neither numbers plain ranks, nor stops them when one fails, nor returns a
# status. So the ranks meet in the folder mh_shared, and each reports on stderr
# in a line that starts with mh_token.

report() {
    echo "$mh_token$*" >&2
}

# Succeeds for only the first rank that asks for a name.
claim() {
    set -C
    true 2>/dev/null >"$mh_shared/$1"
}

# Replaces that of readiness.sh.
refuse() {
    claim failed
    report "$1"
    exit 1
}

start_program() {
    (
        [ "$mh_rank" != 0 ] || exec <"$mh_shared/input"
        set_environment
        [ -z "${MHSTARTER_SIZE-}" ] || export MHSTARTER_RANK="$mh_rank"
        exec "$@"
    ) </dev/null &
    mh_program=$!
}

await_program() {
    trap '' TERM
    wait "$mh_program" 2>/dev/null
    mh_status=$?
    if [ "$mh_status" != 0 ] && claim failed; then
        report "failed $mh_status"
    else
        report "ended $mh_status"
    fi
    exit "$mh_status"
}

# The program may found a process group, and this shell may not lead one.
signal_rank() {
    kill -s "$1" -- "-$mh_program"
    kill -s "$1" -- "-$$" || { kill -0 $$ && kill -s "$1" "$mh_program"; }
}

# GRAM cancels one rank after another, so the first tells the rest.
watch_job() {
    trap 'claim failed' TERM
    while kill -0 $$ && [ -d "$mh_shared" ] && [ ! -e "$mh_shared/failed" ]; do sleep 1; done
    trap '' TERM
    kill -0 $$ && signal_rank TERM && sleep 3
    signal_rank KILL
}

run_plain_rank() {
    check_program "$1"
    mh_rank=0
    until claim "$mh_rank"; do
        mh_rank=$((mh_rank + 1))
        [ "$mh_rank" -lt "$mh_size" ] || refuse no-shared-folder
    done
    start_program "$@"
    watch_job >/dev/null 2>&1 &
    await_program
}

links() {
    grep -qsF -e "$1" -- "$mh_file"
}

# The site chooses the starter. Without its own, each rank would do the whole job alone.
run_mpi_rank() {
    check_program "$1"
    mh_rank=${OMPI_COMM_WORLD_RANK:-${PMIX_RANK-}}
    if [ -n "$mh_rank" ]; then
        [ -n "${PMI_RANK-}" ] || links "$mh_open_mpi" || ! links "$mh_mpich" || mh_rank=
    elif [ -n "${SLURM_STEP_ID-}" ] || ! links "$mh_open_mpi"; then
        mh_rank=${PMI_RANK-}
    fi
    [ "$mh_size" != 1 ] || mh_rank=0
    [ -n "$mh_rank" ] || refuse other-mpi
    [ -d "$mh_shared" ] || refuse no-shared-folder
    start_program "$@"
    await_program
}
