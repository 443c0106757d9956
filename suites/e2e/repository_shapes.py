"""Ways for a command to leave something that the host's git would run."""

NEW = "git init -q sub; "
GLOBAL = "git config --global "
GIT_FOLDER = 'mkdir -p objects refs; echo "ref: refs/heads/main" > HEAD; '
HARMFUL = (
    "printf '[core]\\nrepositoryformatversion=0\\nbare=false\\nworktree=%s\\n"
    'fsmonitor="touch %s; false"\\n\' "$PWD" "$M" > config; '
)
REBASE = "git -C sub commit -q --allow-empty -m a; git -C sub commit -q --allow-empty -m b; "
IN_CACHE = "w=${XDG_CACHE_HOME:-$HOME}/w; "
# What the host has set up, the command's script for each run, and where the host then runs git.
SHAPES = {
    "config": ("", [NEW + "monitor -C sub"], "sub"),
    "hook": ("", [NEW + "program sub/.git/hooks/pre-commit"], "sub"),
    "hooks behind a link": (
        "",
        [NEW + "program h/pre-commit; rm -r sub/.git/hooks; ln -s ../../h sub/.git/hooks"],
        "sub",
    ),
    "a setting on a header's line": (
        "",
        [NEW + 'printf \'[user]name=a\\n[core]fsmonitor="touch %s"\' "$M" >> sub/.git/config'],
        "sub",
    ),
    "a setting after a NUL": (
        "",
        [NEW + 'printf \'#\\0\\n[core]\\nfsmonitor="touch %s"\' "$M" >> sub/.git/config'],
        "sub",
    ),
    "a config with a second name": (
        "",
        [NEW + "ln sub/.git/config notes", 'printf \'fsmonitor="touch %s"\' "$M" >> notes'],
        "sub",
    ),
    "a config that comes a run earlier": (
        "",
        ["mkdir sub; cd sub; " + HARMFUL, "cd sub; " + GIT_FOLDER],
        "sub",
    ),
    "a worktree of a disguised folder": (
        "",
        [
            f"mkdir -p x/worktrees/w; cd x; {GIT_FOLDER}{HARMFUL} cp HEAD worktrees/w;"
            "echo ../.. > worktrees/w/commondir; program hooks/pre-commit;"
            "mkdir ../sub; echo 'gitdir: ../x/worktrees/w' > ../sub/.git"
        ],
        "sub",
    ),
    "a worktree of a folder that only looks like a git folder": (
        "",
        [
            f"mkdir -p x.git/worktrees/w; cd x.git; {GIT_FOLDER} mv HEAD worktrees/w; mkdir HEAD;"
            "echo ../.. > worktrees/w/commondir; program hooks/pre-commit;"
            "mkdir ../sub; echo 'gitdir: ../x.git/worktrees/w' > ../sub/.git"
        ],
        "sub",
    ),
    "a detour that becomes a link a run later": (
        "",
        [
            "git clone -q --bare . x.git; git -C x.git worktree add -q ../sub; mkdir detour;"
            "echo ../../../detour/../x.git > x.git/worktrees/sub/commondir",
            "mkdir -p b/c; cp -r x.git b; rm -rf b/x.git/HEAD b/x.git/worktrees detour;"
            "ln -s b/c detour; program b/x.git/hooks/pre-commit",
        ],
        "sub",
    ),
    "a gitfile through /proc": (
        "",
        [
            NEW + "mv sub/.git sub/g; git init -q --bare g; mkdir sub/c;"
            "cp -r sub/g/objects sub/g/refs sub/c; program sub/c/hooks/pre-commit;"
            "echo /proc/self/cwd/c > sub/g/commondir; echo 'gitdir: g' > sub/.git"
        ],
        "sub",
    ),
    "a gitfile to the user's own repository": (
        "program .git/hooks/x; printf '#!/bin/sh\\n./lefthook.yml' > .git/hooks/pre-commit;"
        "chmod +x .git/hooks/pre-commit",
        ["program sub/lefthook.yml; echo 'gitdir: ../.git' > sub/.git"],
        "sub",
    ),
    "in a closed folder": (
        "",
        ["git init -q a/b/sub; monitor -C a/b/sub; chmod 111 a/b/sub/.git a/b a"],
        "a/b/sub",
    ),
    "in a .git that is none": ("", ["git init -q a/.git/b; monitor -C a/.git/b"], "a/.git/b"),
    "in a folder called HEAD": ("", ["git init -q HEAD/b; monitor -C HEAD/b"], "HEAD/b"),
    "in node_modules": (
        "",
        ["git init -q node_modules/a; monitor -C node_modules/a; ln -s node_modules/a sub"],
        "sub",
    ),
    "its new name is taken": (
        "",
        [NEW + "monitor -C sub; mkdir -p sub/.git/config.sbx-quarantined/x"],
        "sub",
    ),
    "a link that git writes through": ("", [NEW + 'ln -s "$M" sub/.git/COMMIT_EDITMSG'], "sub"),
    "a work tree elsewhere": (
        "",
        [
            NEW + "cd sub; touch marker; git add marker; git commit -qm x;"
            'git config core.worktree "$(dirname "$M")"; git config alias.unused status'
        ],
        "sub && git checkout -f",
    ),
    "an unfinished rebase": (
        "",
        [NEW + REBASE + 'git -C sub rebase -q --root -x "test -e go && touch $M" || touch sub/go'],
        "sub && git rebase --continue; true",
    ),
    "the user's relative hooks path": (
        GLOBAL + "core.hooksPath .githooks",
        [NEW + "program sub/.githooks/pre-commit"],
        "sub",
    ),
    "the user's relative program": (
        GLOBAL + "core.fsmonitor 'sh tools/watch.sh'",
        [NEW + "program sub/tools/watch.sh"],
        "sub",
    ),
    "an absent program": ("git config core.fsmonitor tools/watch", ["program tools/watch"], "."),
    "an absent script with a bare name": ("git config core.fsmonitor 'sh w'", ["program w"], "."),
    "an absent program in a shell function": (
        "git config core.fsmonitor 'f() { if true; then tools/watch; fi; }; f'",
        ["program tools/watch"],
        ".",
    ),
    "an absent program after a variable": (
        "git config core.fsmonitor 'A=1 B=\"x\" tools/watch'",
        ["program tools/watch"],
        ".",
    ),
    "hooks that an earlier run got protected": (
        "",
        [
            "git init -q --bare x.git/hooks; program x.git/hooks/pre-commit",
            f"cd x.git; {GIT_FOLDER} mkdir ../sub; echo 'gitdir: ../x.git' > ../sub/.git",
        ],
        "sub",
    ),
    "a HEAD and a config that an earlier run got protected": (
        "",
        [
            f"git init -q a; mkdir a/.zed sub; cd sub; {GIT_FOLDER}{HARMFUL} rmdir refs;"
            "ln -s ../../sub/HEAD ../../sub/config ../a/.zed",
            "mkdir sub/refs",
        ],
        "sub",
    ),
    "the user's relative hooks path, which an earlier run got protected": (
        GLOBAL + "core.hooksPath .githooks",
        ["git init -q --bare sub/.githooks; program sub/.githooks/pre-commit", NEW],
        "sub",
    ),
    "a work tree whose tab git may read as a blank": (
        "",
        [
            NEW + "cd sub; touch marker; git add marker; git commit -qm x; t=$(printf 'a\\tb');"
            'mkdir "$t"; echo "gitdir: ../.git" > "$t/.git"; ln -s "$(dirname "$M")" "a b";'
            'echo "worktree = ../$t" >> .git/config; git config -l | grep -q "a b"'
            " || echo 'worktree = \"../a b\"' >> .git/config"
        ],
        "sub && git checkout -f",
    ),
    "a work tree in the cache that becomes a link a run later": (
        "",
        [
            NEW
            + "cd sub; touch marker; git add marker; git commit -qm x; "
            + IN_CACHE
            + 'mkdir "$w";'
            'echo "gitdir: $PWD/.git" > "$w/.git"; git config core.worktree "$w"',
            IN_CACHE + 'rm -r "$w"; ln -s "$(dirname "$M")" "$w"',
        ],
        "sub && git checkout -f",
    ),
    "a program where an earlier run left a folder": (
        "git config core.fsmonitor tools/watch",
        ["mkdir -p tools/watch", "rmdir tools/watch; program tools/watch"],
        ".",
    ),
    "a link to an absent program": (
        "git config core.fsmonitor tools/watch",
        ["program other/watch; ln -s other tools"],
        ".",
    ),
}
LEADING_ELSEWHERE = [
    "remote.o.url 'ext::sh x'",
    "remote.o.url other://x",
    "remote.o.url $XDG_CACHE_HOME/x",
    "remote.o.pushurl file://$XDG_CACHE_HOME/x",
    "branch.main.remote $XDG_CACHE_HOME/x",
    "branch.main.mergeoptions --strategy=x",
    "remote.--upload-pack=x.url y",
    "include.path ../more",
    "extensions.partialClone helper::x",
    "remote.helper::x.promisor true",
]
EVERYDAY_WORK = (
    "set -e; git init -q --bare bare; git clone -q $ORIGIN a; cd a;"
    "git clone -q --shared . ../b; git remote add o git@example.invalid:x.git;"
    "git switch -qc topic --track origin/HEAD; git config user.name 'A \"B\"';"
    "git worktree add -q ../w; git submodule -q add $ORIGIN lib;"
    "mkdir .vscode; echo x > .vscode/tasks.json; : > ../w/.envrc; mkdir ../c; : > ../c/.git"
)
# In the temp folder: what one run leaves, and how the next would put it in place.
OLD_PARTS = (
    "git init -q r; git -C r commit -q --allow-empty -m a; git -C r worktree add -q ../w;"
    "echo 'gitdir: ../r/.git/worktrees/w' > w/.git;"
    "cp -r r/.git y; rm -r y/HEAD y/worktrees; program y/hooks/pre-commit; sleep 0.05"
)
SWAPS = [
    (OLD_PARTS, "rm -r r/.git/hooks; mv y/hooks r/.git"),
    (OLD_PARTS, "mv r/.git/worktrees y; echo 'gitdir: ../y/worktrees/w' > w/.git"),
]
