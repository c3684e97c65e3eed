"""Turns text into search terms, the same way for every store.

Any change to the terms, the passages or their cards needs a new VERSION, which makes palaces rebuild their index.
"""

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from itertools import chain, groupby

from hindbrain.palace.index.stemmer import stem

VERSION = 2

MAX_TERM_CHARS = 64
SHORT_HASH_CHARS = 7

# An index token is a term plus a mark for how often it occurs, so that an index which knows only
# "this token is in that passage" is enough for BM25. Each mark stands for a typical count.
COUNT_MARKS = {"": 1.0, "~2": 2.0, "~3": 3.4, "~5": 7.0}
_MARK_OF_COUNT = ("", "", "~2", "~3", "~3")

_SPACE_FOR_PUNCTUATION = bytes(
    byte if byte > 127 or chr(byte).isalnum() or chr(byte) in "_+#" else ord(" ") for byte in range(256)
)
_IDENTIFIER_PARTS = re.compile(r"[A-Z]+s?(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+[a-z]*").findall
_LANGUAGE_NAME = re.compile(r"[A-Za-z](?:\+\+|#)").match
_IS_HASH = re.compile(r"[0-9a-f]{7,}").fullmatch
# The breve of й is no accent: Russian endings depend on it.
_ACCENT = re.compile("(?<![иИ])\u0306|[\u0300-\u0305\u0307-\u036f]")
_PLAIN_LETTERS = str.maketrans({"đ": "d", "Đ": "D", "ł": "l", "Ł": "L", "ø": "o", "Ø": "O", "ı": "i", "ß": "ss"})
# Scripts that put no spaces between words, or glue particles on: Thai, Lao, Myanmar, Khmer, kana, Han, Hangul.
_UNSPACED = (
    (0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3005, 0x3007), (0x3040, 0x30FA), (0x30FC, 0x30FF),
    (0x3400, 0x9FFF), (0xAC00, 0xD7AF), (0xF900, 0xFAFF), (0x20000, 0x323AF),
)  # fmt: skip
_FIRST_EMOJI = 0x1F300


class _TermsOfWord(dict[bytes, tuple[str, ...]]):
    """Most words have been met before, and a dictionary look-up runs at C speed."""

    def __missing__(self, word: bytes) -> tuple[str, ...]:
        if len(self) > 100_000:
            self.clear()
        if word.isalpha() and (word.istitle() or word.isupper()):
            found = self[word.lower()]
        else:
            found = _terms_of_ascii(word.decode()) if word.isascii() else _terms_of_unicode(word.decode())
        if len(word) <= MAX_TERM_CHARS:
            self[word] = found
        return found


_known_words = _TermsOfWord()


def count_terms(text: str) -> Counter[str]:
    # An arrow follows each line's number in what some hosts read, and would make every such word a new one.
    words = text.replace("→", " ").encode("utf-8", "replace").translate(_SPACE_FOR_PUNCTUATION).split()
    return Counter(chain.from_iterable(map(_known_words.__getitem__, words)))


def index_tokens(counts: Counter[str]) -> list[str]:
    return [term if n == 1 else term + (_MARK_OF_COUNT[n] if n < 5 else "~5") for term, n in counts.items()]


def is_unspaced(character: str) -> bool:
    code = ord(character)
    return code >= _UNSPACED[0][0] and any(low <= code <= high for low, high in _UNSPACED)


def _terms_of_ascii(word: str) -> tuple[str, ...]:
    if word.isdigit():
        return (word[:MAX_TERM_CHARS],)
    if _IS_HASH(lower := word.lower()):
        return tuple(dict.fromkeys((lower[:MAX_TERM_CHARS], lower[:SHORT_HASH_CHARS])))
    if word.isalpha() and (word.islower() or word.istitle() or word.isupper()):
        return (stem(lower[:MAX_TERM_CHARS]),)
    if "+" in word or "#" in word:
        if _LANGUAGE_NAME(word) and (word[1] == "+" or len(word) == 2):
            return (word[: 3 if word[1] == "+" else 2].lower(),)
        return tuple(chain.from_iterable(map(_terms_of_ascii, word.replace("+", " ").replace("#", " ").split())))
    whole = word.replace("_", "")[:MAX_TERM_CHARS].lower()
    if not whole:
        return ()
    parts = _IDENTIFIER_PARTS(word)
    # A random id splits into many tiny parts that would only match by chance, so it stays whole.
    if len(parts) < 2 or (len(parts) > 5 and len(word) < 3.5 * len(parts) and not word.islower()):
        return (stem(whole),)
    return (stem(whole), *[_stem_of_part(part) for part in parts])


@lru_cache(maxsize=20_000)
def _stem_of_part(part: str) -> str:
    return stem(part[:MAX_TERM_CHARS].lower())[:MAX_TERM_CHARS]


def _script_of(character: str) -> str:
    if is_unspaced(character):
        return "unspaced"
    if character in "_+#" or unicodedata.category(character)[0] in "LNM":
        return "word" if not "\ufe00" <= character <= "\ufe0f" else ""
    return "emoji" if ord(character) >= _FIRST_EMOJI else ""


def _terms_of_unicode(word: str) -> tuple[str, ...]:
    without_accents = _ACCENT.sub("", unicodedata.normalize("NFKD", word))
    plain = unicodedata.normalize("NFC", without_accents).translate(_PLAIN_LETTERS)
    found: list[str] = []
    for script, characters in groupby(plain, _script_of):
        run = "".join(characters)
        if script == "unspaced":
            found += run
            found += (run[i : i + 2] for i in range(len(run) - 1))
        elif script == "emoji":
            found += run
        elif script and run.isascii():
            found += _terms_of_ascii(run)
        elif script:
            found += (_stem_of_part(part) for part in re.split("[_+#]", run.casefold()) if part)
    return tuple(found)
