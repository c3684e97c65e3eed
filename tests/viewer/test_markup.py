import pytest
from hypothesis import given
from hypothesis import strategies as st

from hindbrain.viewer.markup import Marker, part_of, prose
from support.viewers import text_of


@pytest.mark.parametrize(
    "text", ["__init__ and a_b_c", "[a](b) <b>&amp;</b> C:\\*", "- " * 30 + "deep", ">>>>>>> main"]
)
def test_formatting_keeps_what_only_looks_like_markdown(text):
    assert text_of(prose(part_of(text, 0, 1000), Marker(), is_typed=False)) == text


@given(st.text("ab \n`", min_size=1), st.integers(2, 20))
def test_the_parts_of_a_text_add_up_to_it(text, size):
    parts = [part_of(text, 0, size)]
    while parts[-1].stop < len(text):
        parts.append(part_of(text, parts[-1].stop, size))
    assert "".join(part.text for part in parts) == text
    assert all(len(part.text) <= size and part.parts == len(parts) for part in parts)


def test_code_that_a_part_cuts_goes_on_as_code():
    text = "Look:\n```\n" + "# not a heading\n" * 10 + "```\n"
    assert prose(part_of(text, 100, 80), Marker(), is_typed=False).startswith("<pre")
