"""What was tried against an error, as a `fix` tag holds it."""

import json
from typing import Literal, NamedTuple

# From the surest cause to the least sure.
ChangeKind = Literal["sandbox", "command", "steps", "edit", "retry"]
REACH = 80  # How many drawers of its thread, on either side of a failure, can bear on its fix.


class Attempt(NamedTuple):
    error: str
    kind: ChangeKind
    change: str  # In words, such as "set `CI=1`".
    worked: bool
    command: str  # As it was run again.
    rerun: str  # That run's drawer.
    added: list[str]  # The words that the command gained.
    explanation: str = ""
    explained_in: str = ""
    is_unvetted: bool = False  # It may come from a stranger's text, or it gets round a safeguard.
    is_error_fetched: bool = False  # The error's own words may be a stranger's.

    def encoded(self) -> str:
        return json.dumps(self, ensure_ascii=False)

    @classmethod
    def decoded(cls, value: str) -> "Attempt":
        return cls(*json.loads(value))
