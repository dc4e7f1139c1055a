# shellcheck shell=sh
# Becomes an MPI starter's daemon on one host: main DIRECTORY PROGRAM
#
# After the verdict of readiness.sh, a line on stdin is the daemon's command.
# The rest of stdin is for rank 0, which finds it as descriptor 9.

main() {
    confirm "$1" "$2"
    IFS= read -r mh_command || exit
    exec 9<&0 </dev/null >&2
    # Open MPI writes for the login shell.
    case ${SHELL-} in
        *csh) exec "$SHELL" -c "$mh_command" ;;
    esac
    eval "$mh_command"
    exit
}
