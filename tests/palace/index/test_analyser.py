import pytest
import Stemmer
from hypothesis import given
from hypothesis import strategies as st

from hindbrain.palace.index.analyser import VERSION, count_terms
from hindbrain.palace.index.passages import cut
from hindbrain.palace.index.stemmer import stem

FAMILIES = """
cache caches cached caching;fix fixes fixed fixing;run runs ran running;try tries tried trying;class classes;
migrate migrated migrating migration migrations;commit commits committed committing;query queries queried;
deploy deploys deployed deployment;use uses used using;decide decided decision;fail fails failed failure;
embed embeds embedded embedding embeddings;agree agrees agreed agreeing;repeat repeats repeated repeating;
alias aliases;status statuses;id ids;api apis;cpu cpus;menu menus;queue queues queued;install installed;
cancel cancelled canceled;add adds added;type types typed typing;log logs logged logging;free frees freed;
normalise normalize normalised normalisation;precise precision;write wrote written writing
"""


@pytest.mark.parametrize("family", [family.strip() for family in FAMILIES.split(";")])
def test_the_forms_of_a_word_meet(family):
    assert len({stem(word) for word in family.split()}) == 1


@pytest.mark.parametrize(
    "family",
    [
        "миграция Миграцию миграциями",
        "новый новая новой НОВЫЙ новыи\u0306",
        "отчёт отчетов",
        "βάση βάσεις ΒΑΣΗΣ",
        "خادم الخادم للخادم",
        "किताब किताबें",
        "புத்தகம் புத்தகங்கள்",
    ],
)
def test_the_forms_of_a_word_meet_in_other_scripts(family):
    assert list(count_terms(family).values()) == [len(family.split())]


def test_another_release_of_snowball_needs_a_new_analyser_version():
    assert (Stemmer.version().split(".")[:3], VERSION) == (["3", "1", "0"], 2)


@pytest.mark.parametrize(
    ("one", "other"), [("hope", "hop"), ("string", "str"), ("note", "not"), ("user", "use"), ("ios", "io")]
)
def test_different_words_stay_apart(one, other):
    assert stem(one) != stem(other)


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("readGaugeLevel", "read_gauge_level"),
        ("READ_GAUGE_LEVEL", "readGaugeLevel"),
        ("read_gauge_level", "gauge levels"),
        ("parseHTTPResponse", "http response"),
        ("9fceb02d0ae598e95dc970b74767f19372d61af8", "9fceb02"),
        ("deadbee0ae598e95dc970b74767f19372d61af8", "deadbee"),
        ("effacedb0e598e95dc970b74767f19372d61af8", "EFFACED"),
        ("Café Đà Nẵng", "cafe da nang"),
        ("昨天完成了数据库迁移，重启redis服务", "迁移 redis"),
    ],
)
def test_text_has_every_term_of_another_way_to_write_it(stored, asked):
    assert set() < count_terms(asked).keys() <= count_terms(stored).keys()


def test_languages_named_by_a_letter_stay_apart():
    assert list(count_terms("C C++ C#")) == ["c", "c++", "c#"]


@given(st.text(st.characters()))
def test_any_text_gives_short_terms_without_spaces(text):
    assert all(0 < len(term) <= 64 and " " not in term for term in count_terms(text))


@given(st.text("ab .,\n。", max_size=400), st.integers(10, 100))
def test_passages_cover_the_text_once_and_none_is_too_long(text, size):
    parts = [text[start:stop] for start, stop in cut(text, size)]
    assert "".join(parts) == text
    assert max(map(len, parts)) <= size


def test_passages_end_where_sentences_do():
    text = "The gauge reads low, so we wait. " * 100
    assert {text[:stop].rstrip()[-1] for _, stop in cut(text, 700)} == {"."}
