# shellcheck shell=sh disable=SC2154 # The sender sets the variables.
# Stands in for an MPI starter's ssh: main HOST COMMAND...
#
# The first command for each of mh_hosts goes into a file in mh_folder, and the
# host's name into the FIFO there. For any other, as after MPI_Comm_spawn, main
# returns and the real ssh follows.

main() {
    mh_host=$1
    shift
    [ "$mh_host" != "$mh_here" ] || exec /bin/sh -c "$*"
    case " $mh_hosts " in
        *" $mh_host "*) ;;
        *) return ;;
    esac
    set -C
    printf '%s\n' "$*" 2>/dev/null >"$mh_folder/for-$mh_host" || return
    echo "$mh_host" >>"$mh_folder/calls"
    exit
}
