import pytest

from hindbrain.base.shell import simple_commands
from hindbrain.palace.calls.errors import only_looks


def test_every_command_that_would_run_is_found_and_quoted_text_is_not_one():
    line = """cd 'a b' && echo "$(git log -1)" `date` | tee 'x; y' <<END\nrm -r .\nEND"""
    assert [words[0] for words in simple_commands(line)] == ["cd", "echo", "git", "date", "tee"]


@pytest.mark.parametrize(
    ("command", "looks"),
    [
        ("cat schema.sql | psql", False),
        ("ls || make", False),
        ("find . -name '*.o' | xargs rm", False),
        ("cd app && git log | sort | head", True),
        ("grep 'a; make' notes.txt", True),
    ],
)
def test_a_command_only_looks_if_every_program_in_it_does(command, looks):
    assert only_looks(command) is looks
