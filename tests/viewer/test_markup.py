import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hindbrain.viewer.markup import Marker, excerpt, part_of, prose
from hindbrain.viewer.one_line import plain

SIGNS = ["*", "**", "_", "`", "```", "~~~", "# ", "## ", "- ", "+", "> ", "|", "\\", "[", "](", "/", ")", "<", "&"]
PIECES = [*SIGNS, "\n", "\n\n", "\r\n", " ", "    ", "\t", "\n|-|-|\n", "\n```\n", "\n---\n", "2. ", "07", "go", "Éa"]


def formatted(text, is_typed=False, query=""):
    page = str(prose(part_of(text, 0, 21_000), Marker(query), is_typed))
    return re.sub(r' (?:class|tabindex)="\w*"|(?<=>)\n', "", page)


@pytest.mark.parametrize("is_typed", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "8*1024*1024, 2**3**4 and a * b * c",
        "src/**/*.ts, src/**/a/**, **/b/** and *test*",
        "f(*args, **kwargs) and g(**a,**b)",
        "__init__.py and _a_b_c_",
        "C:\\*\\_x \\\\host\\d+\\.",
        "<b>&amp;</b> <script>",
        "handlers[i](a.b) and ![x](http://a.example/x.png)",
        "# install it\nmake install",
        "Run:\n\n# Only once\n\nmake",
        "## main...origin/main",
        "/*\n * Comment\n */",
        "a: 1\n---\nb: 2",
        "x = f(y)\n~~~~^^^",
        "- - - deep\n>>>>>>> main\n> 5 boats",
    ],
)
def test_what_only_looks_like_markdown_stays_as_typed(text, is_typed):
    assert formatted(text, is_typed) == "".join(f"<p>{run}</p>" for run in html.escape(text, quote=False).split("\n\n"))


@pytest.mark.parametrize(
    ("text", "page"),
    [
        ("```make it so\nnow\n```", "<pre><code>make it so\nnow</code></pre>"),
        ("```ls\n```", "<pre><span>ls </span><code></code></pre>"),
        (
            "| A | B |\n|---|---|\n| `a|b` | c | d |",
            "<table><tr><th>A</th><th>B</th></tr><tr><td><code>a|b</code></td><td>c | d</td></tr></table>",
        ),
        (
            "2. a\n5) b\n09. c",
            "<ol><li><span>2. </span><div><p>a</p></div></li><li><span>5) </span><div><p>b</p></div></li>"
            "<li><span>09. </span><div><p>c</p></div></li></ol>",
        ),
        ("- old\n+ new", "<pre><code><del>- old</del><ins>+ new</ins></code></pre>"),
        ("@@ -1 +0 @@\n `a`\n- b", "<pre><code>@@ -1 +0 @@\n `a`\n<del>- b</del></code></pre>"),
        ("if a:\n    b = `c`\n\n    - **d**", "<pre><code>if a:\n    b = `c`\n\n    - **d**</code></pre>"),
        ("> ```\n> a=`b`\n> ```", "<blockquote><pre><code>a=`b`</code></pre></blockquote>"),
        ("[run](javascript:a.b)", "<p>run <span>(javascript:a.b)</span></p>"),
        ("## C# ##\n**Use `a**b`**: ok", "<p>C# ##</p><p><strong>Use <code>a**b</code></strong>: ok</p>"),
        (
            "- a\n  - b\n  ```\n  # c\n  ```",
            "<ul><li><div><p>a</p><ul><li><div><p>b</p></div></li></ul><pre><code># c</code></pre></div></li></ul>",
        ),
    ],
)
def test_markdown_is_formatted_with_all_that_it_holds(text, page):
    assert formatted(text) == page


def test_a_prompt_keeps_its_signs_unless_it_is_a_document():
    assert formatted("- echo `date`", True) == "<p>- echo <code><span>`</span>date<span>`</span></code></p>"
    assert formatted("## Goal\n**a**\n## Steps", True) == "<p>Goal</p><p><strong>a</strong></p><p>Steps</p>"


def test_matches_are_marked_inside_formatting():
    assert formatted("**`ferry`** ferries", query="ferry") == (
        "<p><strong><code><mark>ferry</mark></code></strong> <mark>ferries</mark></p>"
    )


@settings(max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.booleans())
def test_formatting_loses_no_word_or_number(text, is_typed):
    shown = html.unescape(re.sub("<[^>]*>", " ", formatted(text, is_typed)))
    assert re.findall(r"\w+", shown) == re.findall(r"\w+", text)


def test_plain_text_has_no_markdown_and_keeps_other_signs():
    text = "## Size\n\n**Use** `8*2` in src/**/*.ts\n- [a](b.md)\n\n|x|y|\n|-|-|\n|1|2|\n```sh\n# c\n```"
    assert plain(text) == "Size: Use 8*2 in src/**/*.ts • a (b.md) x · y; 1 · 2 # c"
    assert plain("**" + "word " * 9 + "end**", 10) == "word word…"


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("**" + "calm " * 200 + "ferry** ## ok", "calm <mark>ferry</mark> ## ok"),
        ("|a|b|\n|-|-|\n" + "| `x` | y |\n" * 90 + "| ferry | z |", "x · y; <mark>ferry</mark> · z"),
        ("```sh\n" + "a\n\n" * 300 + "## ferry `b`\n```", "a ## <mark>ferry</mark> `b`"),
    ],
    ids=["bold", "table", "code"],
)
def test_an_excerpt_from_the_middle_of_a_block_is_read_as_that_block(text, ending):
    shown, at = excerpt(text, 0, len(text), Marker("ferry"), is_code=False)
    assert (shown[:2], shown[-len(ending) :], at) == ("… ", ending, text.index("ferry"))
    assert "**" not in shown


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
