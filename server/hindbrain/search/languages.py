"""Whether a model knows a query's language, judged by its vocabulary.

To a model that does not, all texts in that language look alike, so its cosines are high and mean nothing.
"""

import re
import unicodedata
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

from hindbrain.palace.index.analyser import is_unspaced
from hindbrain.palace.index.stop_words import STOP_WORDS

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer

# An English vocabulary has little more than the alphabets of other scripts, and a few hundred Han characters.
_LETTERS_OF_A_KNOWN_SCRIPT = 1_000
_PIECES_OF_A_KNOWN_WORD = 1.25
_WORDS_THAT_SHOW_A_LANGUAGE = 3
_WORDS_IN_AN_UNSPACED_LETTER = 0.5
# Words that tell languages in Latin script apart. None is common in English or in code.
_COMMON_WORDS = [
    frozenset(words.split())
    for words in (
        "warum wie wann wer wo welche wir ich haben wurde nicht und ist sind für auf eine einen der dem das zum beim",
        "qué que cómo cuándo dónde cuál quién por para una está fue hemos tenemos cuando porque pero",
        "pourquoi quand quel quelle quoi où qui que nous avons une les dans avec pour sur sont été le je",
        "que não por para uma qual quando onde quem como foi são está você nós temos fizemos também",
        "perché quando quale cosa che chi abbiamo sono stato della nel gli una il di è questo anche",
        "waarom hoe wanneer waar welke wij hebben niet het een voor zijn werd ik wordt naar heeft",
        "varför hur när vilken vad och inte att är för på hvorfor hvordan hvad hva ikke jeg det",
        "dlaczego jak kiedy gdzie który czy się nie jest dla że proč kdy kde který jsme není",
        "neden nasıl nerede hangi niçin için bir ve bu ile değil olarak zaman daha sonra",
        "mengapa kenapa bagaimana kapan apa yang tidak untuk dengan kita kami dari sudah adalah",
        "tại sao không của là và có được chúng tôi những như thế nào khi",
    )
]
# Not a part of a path, a flag or an identifier.
_PLAIN_WORDS = re.compile(r"(?<![\w./-])[^\W\d_]+(?![\w/]|\.\w)").findall


class Languages:
    def __init__(self, tokenizer: "CompiledTokenizer") -> None:
        self._tokenizer = tokenizer

    def knows(self, query: str) -> bool:
        return self._knows_script(query) and self._knows_words(_PLAIN_WORDS(query.lower()))

    def _knows_script(self, query: str) -> bool:
        """Of most of its words."""
        balance = 0.0
        for word in query.split():
            letters = [letter for letter in word if letter.isalpha()]
            for letter in letters:
                weight = _WORDS_IN_AN_UNSPACED_LETTER if is_unspaced(letter) else 1 / len(letters)
                is_known = letter.isascii() or self._letters[_script(letter)] >= _LETTERS_OF_A_KNOWN_SCRIPT
                balance += -weight if is_known else weight * 1.001  # A tie goes to the unknown script.
        return balance <= 0

    def _knows_words(self, words: list[str]) -> bool:
        if len(words) < _WORDS_THAT_SHOW_A_LANGUAGE:
            return True
        common = max(_COMMON_WORDS, key=lambda common: len(common.intersection(words)))
        if len(common.intersection(words)) <= len({word for word in words if len(word) > 2} & STOP_WORDS):
            return True
        pieces = self._tokenizer.encode(" ".join(common), add_special_tokens=False, padding=None, truncation=None).ids
        return len(pieces) <= _PIECES_OF_A_KNOWN_WORD * len(common)

    @cached_property
    def _letters(self) -> Counter[str]:
        """How many letters of each script the vocabulary has."""
        by_script: Counter[str] = Counter()
        for letter, count in Counter(self._tokenizer.decode(list(range(self._tokenizer.get_vocab_size())))).items():
            by_script[_script(letter)] += count
        return by_script


def _script(letter: str) -> str:
    return re.split("[ -]", unicodedata.name(unicodedata.normalize("NFKC", letter)[0], ""))[0]
