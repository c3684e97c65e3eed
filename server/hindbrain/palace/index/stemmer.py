"""Snowball's stemmers, chosen by a word's script."""

import re
import unicodedata

# Snowball does not join these.
_IRREGULAR_FORMS = """
begin began begun;break broke broken;bring brought;build built;buy bought;catch caught;child children;
choose chose chosen;come came;draw drew drawn;drink drank;drive drove driven;eat ate eaten;fall fell fallen;
feel felt;find found;fly flew flown;forget forgot forgotten;freeze froze frozen;get got gotten;give gave given;
go went gone goes going;grow grew grown;hear heard;hide hid hidden;hold held;index indices;keep kept;know knew known;
lead led;lose lost;make made;man men;mean meant;meet met;pay paid;person people;ride rode ridden;run ran;
rewrite rewrote rewritten;rebuild rebuilt;say said;see saw seen;sell sold;send sent;sing sang sung;sleep slept;
speak spoke spoken;spend spent;stand stood;swim swam;take took taken;teach taught;tell told;think thought;
throw threw thrown;understand understood;wear wore worn;win won;woman women;write wrote written;
decide decision decisions;fail failure failures;embed embeds embedded embedding embeddings;free freed;
alias aliases aliased aliasing;bias biases biased;id ids;ip ips;cpu cpus;gpu gpus;menu menus;queue queued queuing
"""
_BASE_FORM = {
    form: forms[0] for forms in (entry.split() for entry in _IRREGULAR_FORMS.split(";")) for form in forms[1:]
}
_BRITISH_ISE = re.compile(r"(?<=.{5})is(?=(?:e[dr]?|ing|ation)s?$)")
# By the first word of a letter's Unicode name. Where languages share a script, the most written one stands for all.
_LANGUAGE_OF_SCRIPT = {
    "CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "ARMENIAN": "armenian", "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
}  # fmt: skip


def stem(word: str) -> str:
    """`word` is in lower case. One with digits, or in a script that has no stemmer, is left as it is."""
    if not word.isascii():
        language = _LANGUAGE_OF_SCRIPT.get(unicodedata.name(word[0], "").partition(" ")[0])
        return _snowball(language, word) if language and not any(map(str.isdigit, word)) else word
    word = _BASE_FORM.get(word, word)
    # Three letters are often an acronym: "ios" is no plural of "io".
    if not word.isalpha() or (len(word) == 3 and word[-1] == "s"):
        return word
    return _snowball("english", _BRITISH_ISE.sub("iz", word))


def _snowball(language: str, word: str) -> str:
    from Stemmer import Stemmer  # Most hooks stem nothing.

    # Threads must not share a stemmer, and a new one is cheap. Arabic's leaves nothing of a word that is only marks.
    return str(Stemmer(language, 0).stemWord(word)) or word
