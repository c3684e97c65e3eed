"""Finds secrets that their name gives away: in environments, YAML, JSON, code, flags, SQL and prose."""

import re
from collections.abc import Iterator

from hindbrain.base.redaction.values import (
    LONGEST_JUDGED,
    Secret,
    Value,
    is_generated,
    is_harmless,
    is_mixed,
    pattern,
    value_at,
)

# A kind, and the word that ends a secret's name: its literal start and a pattern for the rest.
_NAMES = (
    ("password", b"pass", rb"(?:word|wort|wd|phrase|code)?"),
    ("password", b"pw", b"d?"),
    ("password", b"psk", b""),
    ("secret", b"secret", b""),
    ("token", b"token", b""),
    ("api-key", b"key", rb"(?:_base|-data)?"),
    ("token", b"auth", b""),
)
_QUOTE = rb"""(?:\\{0,3}["'])"""
# What a transcript puts before a file's line: grep's path, a line number, a diff's sign.
_GUTTER = rb"(?:[^\s:]{1,150}?(?::|-(?=\d)))?(?: *+\d++(?:\xe2\x86\x92|\\u2192|\\t|[\t:| -]))?(?>[ \t+>-]|\\t)*+"
_NEXT_LINE = rb"(?:\r?\n|(?:\\r)?\\n)" + _GUTTER
# Each group is one way to give a name its value.
_THEN_A_VALUE = (
    rb"(?:_?\d{1,2}|_(?:prod|production|staging|dev|test|live|old|new))?(?![a-z_])(?:"
    rb"(?P<pair>" + _QUOTE + rb"?,?(?:" + _NEXT_LINE + rb"| *+)" + _QUOTE + rb"?(?:parameter)?value"
    rb"" + _QUOTE + rb"? *+[:=] *+)"
    rb"|(?P<block>: [|>]-?" + _NEXT_LINE + rb"(?=[\w+/]))"
    rb"|(?P<variable>" + _QUOTE + rb" \{[^{}]{0,200}?default *= *)"
    rb"|(?P<default>"
    + _QUOTE
    + rb"?[])]? ?(?:,|or|\|\||\?\?|\?:|\.unwrap_or\(|: \w+ = field\() ?(?:default ?[=:] ?)?(?="
    + _QUOTE
    + rb"))"
    rb"|(?:" + _QUOTE + rb"|\*\*|`)?\]?(?:: ?(?:str|string|&str)| string)?"
    rb"(?P<sign>[ \t]{0,40}+(?::=|\?=|=>|=(?![=~])|:-(?=\S)|:(?!:|//)(?:\*\*(?= ))?)[ \t]{0,40}+)"
    rb"|(?P<prose>(?: (?:for|of|to|on)(?: [\w.@'-]{1,40}+){1,3}?)?"
    rb"(?: is| was| =|'s)(?: now| set to)?:? | to | - |\*{0,2} ++\| )"
    rb"|(?P<space>[ \t]{1,20}+)(?=[^\s-])|(?P<tag>>)(?=[^\s<]{1,200}</))"
)
# What must stand before a name for a blank, a comma or a `value` to assign to it.
_SETTER = (
    rb"(?:(?:ENV|#define|setenv|setx|(?:config|configure|secrets?) set|set -[gxU]+) +[\w./:-]+"
    rb"|requirepass|masterauth|bindpw|rootpw"
    rb"|(?:machine|default)\s(?s:.{0,150})login\s+\S+(?:\s|\\n)+(?:" + _GUTTER + rb")password)\Z"
)
_SQL = rb"(?is)(?:create|alter) (?:user|role|login)\b.{0,150}password\Z"
_LOOKUP = (
    rb"(?i)(?:env\w*|var|argument|option|define|get|fetch|config|default|property|set|put)"
    rb"[(\[] ?\\*[\"'][\w.:-]+\Z|env\.\w+\Z"
)
_LINE_START = rb"""(?:\A"?|\n|\\n|": ?")""" + _GUTTER + rb"[\w.-]*\Z"

_KEY_PURPOSE = (
    rb"(?i)(?:api|secret|access|private|auth|signing|encryption|master|account|license|subscription|client|preshared)"
)
_OTHER_KEY = rb"(?!.*(?:CACHE|PUB|PRIMARY|FOREIGN|SORT|STORAGE|GPG|IDEMPOTENCY|PARTITION|OBJECT))[A-Z0-9_]+_KEY"
_HARMLESS_NAME = (
    rb"(?i)(?:page|next|continuation|cancel|cancellation|sync|resume|progress|idempotency|publickey)[-_]?token"
    rb"|^(?:old)?pwd$|(?:by|com|sur|over|under|multi|first|second|last|render|num|low|high)[-_]?pass$"
    rb"|wpa\d?-psk$|[^_-](?<!bind)(?<!root)pw$|[^_-]psk$"
)
# These name a label or the place where a secret is kept, unless their value is plainly generated.
_INDIRECT_NAME = (
    rb"(?i)weak|existing|(?:pull|tls|cert|ssl|password|token|credentials?)[-_]?secret|label|title|hint|error|msg|message"
    rb"|forgot|reset|show|hide|enter|change|invalid|wrong|incorrect|missing|require(?!pass)|toggle|repeat|retype"
)
_LABEL = (
    rb"(?>\D*?(?:[\x80-\xff]|\\u[\da-fA-F]{4}))++\D*|(?i:passwor[dt]|kennwort|wachtwoord|wagwoord|senha|palavra.passe|contrasenya|clave|heslo"
    rb"|haslo|geslo|lozinka|salasana|adgangskode|kodeord|passord|parol[aei]?|parool|pasahitza|contrasinal|sandi|jelszo|nenosiri|user(?:name)?|bcrypt):?"
)
_NAME_OF_A_SECRET = rb"(?i)(?:[a-z]+\d?[_./])+(?:password|secrets?|key|token|creds|credentials|tls|certs?|auth)"
_CODE = (
    rb"[(\[{*&!@$-]{0,2}[A-Za-z_][\w$.?:>-]*[(\[<].*|[(\[{].*|[*&!@:][A-Za-z_]+"  # Calls, literals and references.
    rb"|\$?[A-Za-z_]\w{0,30}(?:(?:\??\.|::|->)[A-Za-z_]\w{0,30})+!?"
    rb"|[A-Za-z_]*(?i:int|base|utf|sha|bytes|oauth|md|ed|pbkdf|argon|pkcs|char)\d{1,5}(?:[A-Za-z_-]*|mb4)"
)
_WELL_KNOWN_NAME = (
    rb"V\d(?:(?:alpha|beta)\d)?(?:[A-Z][a-z]+)+|(?:CryptoKey|Buffer)\d{1,2}|(?:\.[a-z]\w+){2,}"  # Types and modules.
    rb"|(?:Apache|[AL]?GPL|BSD|[EM]PL|AES|RSA)-\d[\d.]{0,3}(?:-[A-Za-z]{2,6}){0,2}"  # Licences and ciphers.
)
_RESOURCE = rb"(?:[a-z]+\d?-)+(?:client|creds|credentials|tls|certs?|config)"
_VARIABLE = rb"_?[a-z]*_?(?:pass(?:word|wd)?|secret|pwd)\d|[a-z]+\d?(?:_[a-z]+)+_?\d?"


def assigned_secrets(data: bytes, lowered: bytes) -> Iterator[Secret]:
    if data.find(b"value") >= 0:
        yield from _values_before_names(data)
    for kind, word, rest in _NAMES:
        position = lowered.find(word)
        while position >= 0:
            assignment = pattern(word + rest + _THEN_A_VALUE).search(lowered, position)
            if not assignment:
                break
            position = assignment.end()
            if name := _secret_name(data, assignment, kind):
                value = value_at(data, position)
                if _is_secret(kind, name, assignment, data, value):
                    yield Secret(value.start, value.end, kind)
                    position = value.end
                elif value.end - value.start > LONGEST_JUDGED and not value.quote:
                    position = value.end  # Reading it again for each name inside it would take quadratic time.
            position = lowered.find(word, position)


def _values_before_names(data: bytes) -> Iterator[Secret]:
    """The value must open its list item or object, or it belongs to the name above it."""
    opening = rb"""value(?:(?<=[-{] value)|(?<=\{value)|(?<="value)\\*"): ?"""
    name = (
        rb"""(?:\\*+["'])?(?:, ?|,?(?:\r?\n|(?:\\r)?\\n)(?:(?!\\n)[^\n{]){0,150}?  )[\\"]*+name[\\"]*+: ?[\\"']*+"""
        rb"[A-Z0-9_]{0,60}(?:(PASSWORD|PASSWD)|SECRET|TOKEN|(?:API|SECRET|ACCESS|PRIVATE)_KEY)\b"
    )
    for pair in pattern(opening + rb"""(?=[\\"']*+[^\s"'\\]{4,500}+""" + name + b")").finditer(data):
        value = value_at(data, pair.end())
        if not is_harmless(value) and (pair[1] or is_generated(value.text)):
            yield Secret(value.start, value.end, "password" if pair[1] else "secret")


def _secret_name(data: bytes, assignment: re.Match[bytes], kind: str) -> bytes:
    """The whole name that is assigned to, or nothing if no secret goes by it."""
    before = data[max(0, assignment.start() - 40) : assignment.start()]
    lead = pattern(rb"[\w-]*").findall(before[::-1])[0][::-1]
    if before.removesuffix(lead).endswith(b"\\"):
        lead = lead[5 if lead.startswith(b"u2192") else 1 :]  # An escape: a line end, or the arrow after a number.
    name: bytes = lead + pattern(rb"\w*").findall(data, assignment.start(), assignment.end())[0]
    name = name if name.startswith(b"--") else name.lstrip(b"-")  # A diff's sign.
    if name.startswith((b"--no-", b"--ask-")) or (name == b"PASS" and assignment["sign"] != b"="):  # A test's verdict.
        return b""
    if before.removesuffix(lead).endswith(b"[redacted:"):
        return b""
    if kind == "api-key":
        if purpose := pattern(_KEY_PURPOSE + rb"[-_. ]?\Z").search(before):
            return name if lead else purpose[0] + name
        return name if pattern(_OTHER_KEY).match(name) else b""
    return b"" if pattern(_HARMLESS_NAME).search(name) and name != b"Pwd" else name


def _is_secret(kind: str, name: bytes, assignment: re.Match[bytes], data: bytes, value: Value) -> bool:
    text, form = value.text, assignment.lastgroup
    # People choose passwords, so any word may be one. Machines make tokens and keys, which are long and mixed.
    chosen = kind == "password" and name.lower() not in (b"pass", b"pw")
    chosen = chosen or (b"secret" in name.lower() and kind != "token") or name == b"masterauth"
    if len(text) < (4 if chosen else 8) or is_harmless(value):
        return False
    before = data[max(0, assignment.start() - 200) : assignment.start()]
    before += pattern(rb"\w*").findall(data, assignment.start(), assignment.end())[0]
    is_flag = name.startswith(b"--")
    is_setting = form == "tag" or (assignment["sign"] in (b"=", b":-") and (name.isupper() or is_flag))
    if pattern(_WELL_KNOWN_NAME).fullmatch(text):
        return False
    if form == "default" and b"default" not in assignment[0] and not pattern(_LOOKUP).search(before[-80:]):
        return False
    if form == "pair":
        is_setting = name.isupper() or bool(
            pattern(rb"""(?i)(?:name|key)[\\"' ]*[:=][\\"' ]*[\w.:-]+\Z""").search(before)
        )
        if not is_setting:
            return False
    if form == "space" and not is_flag:
        is_setting = bool(pattern(_SETTER).search(before) or (value.quote and pattern(_SQL).search(before)))
    is_prose = form == "prose" or (form == "space" and not is_flag and not is_setting)
    if not value.quote or is_prose:
        after = data[value.end : value.end + 1]
        if after == b"(" or (text[-1:] in b"([" and not is_setting):
            return False
        if pattern(_CODE).fullmatch(text) and not (is_setting and is_mixed(text) and after not in (b",", b")")):
            return False
    if is_prose:
        return _is_told(kind, assignment, value)
    if pattern(_INDIRECT_NAME).search(name) or (name.lower().endswith(b"auth") and not chosen):
        return b" " not in text and (is_generated(text) or _is_login(text))
    if not chosen:
        is_vague = kind == "api-key" and not pattern(_KEY_PURPOSE).search(name)
        return b" " not in text and (is_generated(text) if is_vague else is_mixed(text))
    if is_setting and not value.quote:
        return True
    if pattern(_LABEL).fullmatch(text) or (pattern(_NAME_OF_A_SECRET).fullmatch(text) and not is_setting):
        return False
    return (
        _is_chosen_string(kind, name, text) if value.quote else _is_chosen_word(name, assignment, before, data, value)
    )


def _is_told(kind: str, assignment: re.Match[bytes], value: Value) -> bool:
    """In a sentence, only what is clearly no word of it."""
    if pattern(rb" |=[^=]").search(value.text) or pattern(_VARIABLE).fullmatch(value.text):
        return False
    if kind == "password" and assignment["prose"] and assignment[0].startswith((b"passw", b"passp", b"passc")):
        is_quoted = value.quote not in (b"", b"`") and b"|" not in assignment["prose"]
        return is_quoted or bool(
            pattern(rb"(?=.{6})[^\d-]*[A-Za-z!@#$%]\d.*|\d{4,}|.{6,}\w[@#$%^].*").fullmatch(value.text)
        )
    # A hash or a UUID after such a word is more often an id.
    return is_generated(value.text) and (kind == "api-key" or not pattern(rb"[\da-f-]+").fullmatch(value.text))


def _is_login(text: bytes) -> bool:
    """Whether it is `user:password` in Base64, as Docker and npm keep it."""
    from binascii import a2b_base64

    is_base64 = pattern(rb"(?>[A-Za-z0-9+/]{4})++(?:\w\w==|\w{3}=)?").fullmatch(text) and b"_" not in text
    return bool(is_base64 and pattern(rb"[\w.@$-]+:[!-~]+").fullmatch(a2b_base64(text)))


def _is_chosen_string(kind: str, name: bytes, text: bytes) -> bool:
    if b" " in text:
        return not pattern(rb"(?i:pass|secret|key)|^[\s,+.)\]};]|[\s.:?=(]$|^[A-Z][\w'-]* ").search(text)
    if (
        text.isalpha()
        and text.istitle()
        and (kind != "password" or pattern(rb"(?i)confirm|new|old|current").search(name))
    ):
        return False
    return text.lower().translate(None, b"_-.") != name.lower().translate(None, b"_-.")


def _is_chosen_word(name: bytes, assignment: re.Match[bytes], before: bytes, data: bytes, value: Value) -> bool:
    text, sign = value.text, assignment["sign"]
    if pattern(_VARIABLE).fullmatch(text):
        return False
    if name in (b"secret", b"secretKey") and pattern(rb"[a-z]+(?:-[a-z]*\d?)+").fullmatch(text):
        return False  # How Kubernetes names things.
    if name.endswith(b"Secret") and pattern(_RESOURCE).fullmatch(text):
        return False
    if len(text) >= 6 and pattern(rb"\d|\w[!@#$%^]").search(text):
        return True
    # A plain word counts only where it can be neither prose nor a variable: last on a line of settings or of a command.
    is_last = pattern(rb"""[ \t]{0,40}(?:[\r\n#]|\\[rn]|--?\w|"[,}]|"?\Z)""").match(data, value.end)
    if not is_last or not text.replace(b"-", b"").isalpha():
        return False
    if assignment["space"]:
        return not pattern(rb"(?i)\b(?:the|an?|or|and|use|with|via) `?--[\w-]+\Z").search(before)
    if before.removesuffix(name).endswith(b"--from-literal="):
        return True
    is_in_ini = sign == b" = " and pattern(rb"\[(?:client|mysql\w*|database|pypi|default)\]").search(before)
    is_settings = (sign in (b": ", b"=") or is_in_ini) and pattern(_LINE_START).search(before)
    return bool(is_settings) and (text.islower() or name.isupper())
