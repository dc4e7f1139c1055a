# shellcheck shell=sh disable=SC2154 # The sender sets the variables.
# Stands in for an MPI starter's ssh: main HOST COMMAND...
#
# mh_hosts has the host of each open session. The command takes a free one: it
# goes into a file with the session's number in mh_folder, and the number into
# the FIFO there. If none is left, as after MPI_Comm_spawn, main returns and the
# real ssh follows.

# The session mh_input is kept for the proxy of rank 0, whose last argument is 0.
may_take() {
    [ "$mh_session" != "$mh_input" ] || [ "${1##* }" = 0 ]
}

main() {
    mh_host=$1 mh_session=0
    shift
    [ "$mh_host" != "$mh_here" ] || exec /bin/sh -c "$*"
    set -C
    for mh_name in $mh_hosts; do
        if [ "$mh_name" = "$mh_host" ] && may_take "$*" &&
            printf '%s\n' "$*" 2>/dev/null >"$mh_folder/$mh_session"; then
            echo "$mh_session" >>"$mh_folder/calls"
            exit
        fi
        mh_session=$((mh_session + 1))
    done
}
