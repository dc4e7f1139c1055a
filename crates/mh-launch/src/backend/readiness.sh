# shellcheck shell=sh
# Checks that a rank could start on this host. The sender defines set_environment.
# Variables have a prefix, since assigning to an inherited one would change it
# for the ranks.

refuse() {
    echo "mhstarter: $1"
    exit 1
}

# Leaves the program's path in mh_file.
check_program() {
    case $1 in
        */*) mh_file=$1 ;;
        *) mh_file=$(set_environment; command -v -- "$1") ;;
    esac
    case $mh_file in
        '') refuse missing ;;
        */*)
            [ -e "$mh_file" ] || refuse missing
            [ -f "$mh_file" ] && [ -x "$mh_file" ] && return
            refuse not-executable ;;
    esac
}

# confirm DIRECTORY PROGRAM: prints "mhstarter: " and a verdict, and exits unless that is "ready".
confirm() {
    cd "$1" 2>/dev/null || refuse no-directory
    check_program "$2"
    echo "mhstarter: ready"
}
