"""The lines that run uv need the network, and are left to `real_hosts/test_readme.py`."""

import os
import re
import sys
from pathlib import Path

from support import readme
from support.commands import REPOSITORY

PROGRAMS = Path(sys.executable).parent


def test_the_readme_sets_up_finds_a_conversation_and_removes_everything(home):
    transcript = readme.give_history(home)
    environment = {"HOME": str(home), "PATH": f"{PROGRAMS}:/usr/bin:/bin", "HINDBRAIN_MODEL": "none"}
    lines = [line for line in readme.commands() if not line.startswith(("make ", "uv "))]
    readme.check_tour({line: readme.type_in(line, home, environment) for line in lines}, home, transcript)


def test_the_readmes_make_targets_work_and_the_demo_gives_the_answer_that_it_quotes(model):
    """They use the environment that is already built, and `make test`, which is running, is only planned."""
    demo, test = (line for line in readme.commands() if line.startswith("make "))
    environment = {**os.environ, "MAKEFLAGS": f"READY= BIN={PROGRAMS}"}
    tour = readme.type_in(demo, REPOSITORY, environment)
    assert readme.sample_answer() in " ".join(tour.split())
    assert "The throwaway palace is gone" in tour
    assert "pytest" in readme.type_in(f"{test} --dry-run", REPOSITORY, environment)


def test_the_readmes_links_lead_to_files():
    targets = re.findall(r"\]\((?!https:)([^)#]+)", (REPOSITORY / "README.md").read_text(encoding="utf-8"))
    assert targets
    assert [target for target in targets if not (REPOSITORY / target).is_file()] == []
