# shellcheck shell=sh
# Times one plain rank: FOLDER PROGRAM ARGUMENTS...
#
# The rank's file gets the clock before and after, and then the CPU times of
# this shell and of its children. Variables have a prefix, since assigning to an
# inherited one would change it for the rank.
mh_file=$1/$MHSTARTER_RANK
shift
read -r mh_start mh_rest </proc/uptime
(exec "$@")
mh_status=$?
# shellcheck disable=SC2034 # It takes the rest of the line.
read -r mh_end mh_rest </proc/uptime
{
    echo "$mh_start $mh_end"
    times
} >"$mh_file"
exit "$mh_status"
