# shellcheck shell=bash
# Goes before each block of the manual, and does what its reader would: waits, presses Ctrl-C, reads a verdict.

cp -r "$PREPARED"/. .
export HOME=$PWD/home
mkdir "$HOME"
eval "$(command zetrace env)"

end_jobs() {
    for job in $(jobs -p); do
        kill "$job" 2>/dev/null || true
    done
    wait
}
trap end_jobs EXIT

# As long as it takes the program to hang, however long the manual says.
sleep() {
    until [ -e hanging ]; do
        kill -0 $!
        command sleep 0.02
    done
}

# The launcher stays on this host's loopback interface.
mpiexec() {
    command mpiexec -launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1 "$@"
}

zetrace() {
    local status=0 address
    case $1 in
    view)
        read -r address < <(exec zetrace "$@" --no-open --port 0)
        kill $!
        [[ $address == http* ]]
        ;;
    check)
        command zetrace "$@" || status=$?
        if [ -e hanging ]; then [ $status = 1 ]; else [ $status = 0 ]; fi
        ;;
    diff)
        # Times may differ by chance.
        command zetrace "$@" || status=$?
        [[ $status = 0 || $status = 1 && $* == *--timing* ]]
        ;;
    *)
        # In the background, the program must stay for the next command, and `$!` must not be a shell around it.
        if [ $BASHPID != $$ ]; then
            APP_HANGS=1 exec zetrace "$@"
        fi
        command zetrace "$@"
        ;;
    esac
}
