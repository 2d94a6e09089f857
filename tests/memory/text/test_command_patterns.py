import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorewell.memory.text import command_patterns

RM, PUSH, DELETE = "rm -rf", "git push --force", "kubectl delete --namespace live"


def matches(pattern, command):
    named = command_patterns.named_in(pattern)
    calls = command_patterns.made_by(command, {call.program for call in named})
    return any(wanted.is_made_by(call) for call in calls for wanted in named)


@pytest.mark.parametrize(
    ("pattern", "command"),
    [
        (RM, "rm -fr build"),
        (RM, "rm -r -f build"),
        (RM, "rm -rfv build"),
        (RM, "/bin/rm build -R --force"),
        (RM, "\\rm --rec --for build"),
        (RM, r"find . -name dist -exec rm -rf {} \;"),
        (RM, "ls | xargs -0 rm -rf"),
        (RM, "docker exec web sh -c 'rm -rf /data'"),
        (RM, "ssh web 'cd /srv && rm -rf data'"),
        ("rm -rf build", "rm -rf dist docs ./build/"),
        ("git push -f", "git push -uf origin main"),
        ("git push -f", "git push --force"),
        (PUSH, "git push origin +main"),
        (PUSH, "cd web && make && /usr/bin/git -C x push --force | tail"),
        (PUSH, "bash -c 'git push --force'"),
        (PUSH, 'X="$(git push --force)"'),
        (PUSH, "echo $(git push \\\n --force)"),
        (PUSH, "git push origin $(git branch --show-current) --force"),
        (PUSH, 'cat <<< "text"\ngit push --force'),
        (PUSH, "git commit -m 'x' <<E\ntext\nE\ngit push --force"),
        (PUSH, f"cat > notes <<E\n{'a line of text' * 3000}\nE\ngit push --force"),
        (PUSH, "if true; then for r in a b; do git push $r -f; done; fi"),
        (PUSH, "true\n\\git push --force"),
        (PUSH, f"git push --force; {'a|' * 90_000}"),
        (PUSH, f"git push --force\n{'a=(' * 60_000}"),
        (PUSH, "some-proxy git push --force"),
        ("git branch -D", "git branch --delete --force old"),
        ("git commit --no-verify", "git commit -anm wip"),
        (DELETE, "kubectl delete pod a --namespace=live"),
        (DELETE, "kubectl --namespace live delete pod a"),
        (DELETE, "kubectl -nlive delete pod a"),
        ("deploy --env prod", "deploy --env=prod"),
        ("deploy --env=prod", "deploy --env prod"),
        ("npm install", "npm --silent i left-pad"),
        ("terraform apply -auto-approve", "terraform -chdir=infra apply --auto-approve"),
        ("HUSKY=0 git commit", "env HUSKY='0' git commit -m wip"),
        ("sudo", "sudo echo hello"),
        ("make deploy", "make build deploy"),
        ("Remove-Item -Recurse", r"remove-item .\build -r -Force"),
    ],
    ids=lambda text: text[:60],
)
def test_what_would_really_run_matches(pattern, command):
    assert matches(pattern, command)


@pytest.mark.parametrize(
    ("pattern", "command"),
    [
        (PUSH, "echo next: git push --force"),
        (PUSH, 'git commit -m "never git push --force; really"'),
        (PUSH, "cat <<'E'\ngit push --force\nE"),
        (PUSH, "ls # then git push --force"),
        (PUSH, "git push --force-with-lease"),
        (PUSH, "git push --force --dry-run"),
        (PUSH, "git push; rm --force a"),
        (PUSH, "git stash push --force"),
        (PUSH, "bash notify.sh 'never git push --force'"),
        ("git push --force-with-lease", "git push --force"),
        ("npm install", "npm help install"),
        ("npm install", "npm install --help"),
        ("npm install", "pnpm install"),
        ("git branch -D", "git branch -d old"),
        ("git commit --no-verify", "git commit -m -n"),
        (RM, "rm -r build"),
        (RM, "rm -f -- -r"),
        (RM, "git rm -rf build"),
        (DELETE, "kubectl delete pod live --namespace staging"),
        (DELETE, "kubectl get pods --namespace live"),
        ("find -delete", "find . -depth -ls -type l"),
        ("HUSKY=0 git commit", "git commit -m wip"),
        ("terraform", "cd terraform && command -v terraform"),
    ],
)
def test_what_would_not_does_not(pattern, command):
    assert not matches(pattern, command)


# A guard, what may stand before its subcommand, that subcommand, and each option's spellings.
GUARDED = [
    (RM, [""], "", [["-r", "-R", "--recursive"], ["-f", "--force"], ["-v"], ["build"]]),
    (PUSH, ["", "-C web", "-c a=b", "--no-pager"], "push", [["-f", "--force"], ["-u"], ["origin"]]),
    (
        DELETE,
        ["", "--context prod", "--v=2"],
        "delete",
        [["--namespace live", "--namespace=live", "-n live", "-nlive", "-n=live"], ["pod/a"]],
    ),
]
PREFIXES = ["sudo", "sudo -u root", "env A=1", "timeout 5", "nice -n 5", "nohup", "command", "rtk"]
WRAPPERS = [
    lambda text: f"bash -lc {shlex.quote(text)}",
    lambda text: f"eval {shlex.quote(text)}",
    lambda text: f"cd /tmp && {text}",
    lambda text: f"true\n{text} 2>&1 | tail -5",
    lambda text: f"( {text} ) || true",
    lambda text: f'OUT="$( {text} )"',
    lambda text: f"if true; then {text}; fi",
    lambda text: f"cat <<< note\n{text}",
]


@st.composite
def respelled(draw):
    pattern, leads, subcommand, choices = draw(st.sampled_from(GUARDED))
    words = draw(st.permutations([draw(st.sampled_from(each)) for each in choices]))
    if draw(st.booleans()):
        letters = [word for word in words if len(word) == 2]
        joined = ["-" + "".join(word[1] for word in letters)] if letters else []
        words = joined + [word for word in words if word not in letters]
    program = draw(st.sampled_from(["{}", "/usr/bin/{}", "\\{}", "'{}'"])).format(
        pattern.split()[0]
    )
    quoting = st.sampled_from(["{}", '"{}"', "'{}'"])
    quoted = [draw(quoting).format(word) for word in " ".join(words).split()]
    prefixes = draw(st.lists(st.sampled_from(PREFIXES), max_size=2))
    command = " ".join([*prefixes, program, draw(st.sampled_from(leads)), subcommand, *quoted])
    for wrap in draw(st.lists(st.sampled_from(WRAPPERS), max_size=3)):
        command = wrap(command)
    return pattern, command


@settings(max_examples=600)
@given(respelled())
def test_a_guarded_command_is_held_however_it_is_spelled_and_wrapped(case):
    pattern, command = case
    assert matches(pattern, command)
    assert not matches(pattern, f"echo {shlex.quote(command)}")


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"'\"`$(){}<>|&;\\\n =-#é\0", "<<E", "sh -c ", RM]), max_size=30))
def test_no_text_breaks_the_reader(pieces):
    text = "".join(pieces)
    assert matches(RM, f"rm -rf build\n{text}")
    matches(text, text)
