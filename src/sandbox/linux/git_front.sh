#!/bin/sh
# sbx puts this before git where it has no broker. git removes a work tree file by file, and would
# stop halfway at a read-only .git. No protection rests on this.

sbx_rest=:$PATH:
while :; do
    case $sbx_rest in
    *:/dev/.sbx/bin:*) sbx_rest=${sbx_rest%%:/dev/.sbx/bin:*}:${sbx_rest#*:/dev/.sbx/bin:} ;;
    *) break ;;
    esac
done
sbx_rest=${sbx_rest#:}
PATH=${sbx_rest%:}

# These lists hold only references such as "${3}", so eval reads none of the caller's text.
sbx_options='' sbx_flags='' sbx_paths='' sbx_verb='' sbx_state=options sbx_number=0
for sbx_word; do
    sbx_number=$((sbx_number + 1))
    sbx_this=" \"\${$sbx_number}\""
    case $sbx_state:$sbx_word in
    value:*) sbx_options=$sbx_options$sbx_this sbx_state=options ;;
    options:-[Cc] | options:--git-dir | options:--work-tree | options:--namespace | options:--config-env)
        sbx_options=$sbx_options$sbx_this sbx_state=value ;;
    options:-*) sbx_options=$sbx_options$sbx_this ;;
    options:submodule) sbx_state=submodule ;;
    submodule:-*) ;;
    options:rm | options:clean | submodule:deinit) sbx_verb=$sbx_word sbx_state=flags ;;
    options:* | submodule:*) exec git "$@" ;;
    flags:--) sbx_state=paths ;;
    flags:--cached | flags:--dry-run | flags:--help | flags:--interactive | flags:--pathspec-from*)
        exec git "$@" ;;
    flags:--* | flags:-e*) sbx_flags=$sbx_flags$sbx_this ;;
    flags:-*[hin]*) exec git "$@" ;;
    flags:-*) sbx_flags=$sbx_flags$sbx_this ;;
    *)
        # One may be the pattern of clean's -e, and so must keep its place.
        if [ $sbx_verb:$sbx_state = clean:flags ]; then
            sbx_flags=$sbx_flags$sbx_this
        else
            sbx_paths=$sbx_paths$sbx_this
        fi
        ;;
    esac
done

# The .git entries in what git would remove, one to a line.
entries() {
    top=$(eval "git $sbx_options rev-parse --show-toplevel") || return
    if [ "$sbx_verb" = clean ]; then
        prefix=$(eval "git $sbx_options rev-parse --show-prefix")
        eval "git $sbx_options -c core.quotePath=false clean -n $sbx_flags --no-quiet -n -- $sbx_paths" |
            sed -n 's|^Would remove \(.*\)/$|\1|p' |
            while IFS= read -r path; do find "$top/$prefix$path" -name .git -prune; done
    else
        eval "git $sbx_options ls-files -sz --full-name -- $sbx_paths" | tr '\0' '\n' |
            sed -n 's/^160000 [0-9a-f]* [0-3].//p' |
            while IFS= read -r path; do printf '%s\n' "$top/$path/.git"; done
    fi
}

[ "$sbx_verb" ] || exec git "$@"
(export LC_ALL=C; entries "$@") </dev/null 2>/dev/null | while IFS= read -r entry; do
    if [ -e "$entry" ] && [ ! -w "$entry" ]; then
        printf 'sbx: git could not remove all of %s, since its .git is read-only here. %s\n' \
            "${entry%/.git}" "Nothing was removed: run this outside sbx." >&2
        exit 1
    fi
done || exit 128
exec git "$@"
