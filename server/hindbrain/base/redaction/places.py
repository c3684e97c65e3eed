"""Finds secrets that their place gives away: a client's flag, a URL, a header, a password file, a Kubernetes Secret."""

from collections.abc import Iterator

from hindbrain.base.redaction.values import Secret, is_generated, is_harmless, is_placeholder, pattern, value_at

_ARGUMENTS = rb"(?:\.exe)?(?: (?:[^\n|;&\\]|\\\r?\n|\\{3}n|\\[^n])*)?"
_USER = rb"""[ =]?\\?["']?[\w.@\\-]{1,100}+"""
# For each flag: the command that it must follow, and what stands between the flag and the password.
_FLAGS = {
    b"-p": (
        (rb"(?:mysql|mariadb)[a-z-]*" + _ARGUMENTS, rb"(?!(?:rint0?|rintf|rune|ath|erm|reserve)\b)"),
        (rb"(?:7za?|unrar|rar) [aetx]" + _ARGUMENTS, rb"(?=\S)"),
        (rb"sshpass(?: -\w)*", rb" ?"),
        (rb"(?:docker|podman|buildah|nerdctl|skopeo|oras|registry|az|oc|cf) login" + _ARGUMENTS, rb"[ =]"),
        (rb"mongo(?:sh|dump|restore|export|import)? (?=-|mongodb)[^\n|;&]*(?:-u|--username) [^\n|;&]*", rb" "),
    ),
    b"-P": ((rb"(?:sqlcmd|bcp|zip|unzip|mosquitto_[ps]ub|ipmitool)" + _ARGUMENTS, rb" ?"),),
    b"-a": ((rb"(?:redis|valkey)-cli" + _ARGUMENTS, rb" "), (rb"https?(?: [^\n|;&]*)?", _USER + b":(?!//)")),
    b"-b": ((rb"gh secret set" + _ARGUMENTS, rb"[ =]?"),),
    b"--body": ((rb"gh secret set" + _ARGUMENTS, rb"[ =]"),),
    b"-w": ((rb"(?:ldap[a-z]+|add-(?:generic|internet)-password)" + _ARGUMENTS, rb" "),),
    b"-u": ((rb"curl" + _ARGUMENTS, _USER + b":"), (rb"lftp" + _ARGUMENTS, _USER + b",")),
    b"--user": ((rb"curl" + _ARGUMENTS, _USER + b":"),),
    b"-U": ((rb"smbclient" + _ARGUMENTS, _USER + b"%"),),
}
_QUOTED = rb"""\\{0,3}["']([^\s"'\\]{4,200})\\{0,3}["']"""
_LINE_END = rb"""(?=[\r\n"]|\\[rn]|\Z)"""
_PGPASS = rb":[\w*-]{1,63}:[\w*.@-]{1,63}:((?>[^\s:\\\"]|\\+:){4,200}+)" + _LINE_END
_HOST = rb"(?!sha\d+:)[\w\[${<]"
_GO_DSN = rb":(?<!\[redacted:)([^\s\"'`:]{1,200})@(?:tcp|unix)\("
_ORACLE = rb"|(?<=user )\w{1,60} identified by (?!password|random)(\w{4,200})"
_LOGIN_CALL = rb"""(?:(?<=auth\()|(?<=auth=\()|(?<=\.login\())\\?["'][\w.@-]{1,60}\\?["'], ?"""
_ECHOED = rb"""\\?["']?([^\s"'\\]{4,200}+)\\?["']? ?\| ?"""
# A kind, a word without which the pattern is not tried, and a pattern in lower case whose group is the secret.
_LOGINS = (  # Each of these also needs an "@".
    # A password may hold a bare "@", so it runs to the last one before the path. An image's digest follows one too.
    ("url-password", b"://", rb"://[^\s/:\"'<>\[]{0,200}+:(?!\d{2,5}[?#,'])([^\s/\"<>`]{1,1000})@" + _HOST),
    # With a "/" in it, it must not be a port and a path.
    ("url-password", b"://", rb"://[\w-]{2,60}+:(?!\d+[/?#,'\\]|/|port)([^\s\"<>`@]{1,100}+)(?<!/)@" + _HOST),
    ("url-password", b"://", rb"://((?=[a-z]*\d)[a-z0-9]{32,}+)@\w"),
    ("url-password", b"@tcp(", _GO_DSN),
    ("url-password", b"@unix(", _GO_DSN),
    ("url-password", b"sqlplus", rb"sqlplus (?:-\w+ )?\w+/([^\s@\"'\\]{1,200})@"),
    ("url-password", b":thin:", rb":thin:\w+/([^\s@]{1,200})@"),
)
_PLACES = (
    ("webhook", b"hooks", rb"hooks(?:\.slack\.com/\w+/\w+/[\w/]+|(?<=\.com/api/webhooks)/\d+)/([\w-]{20,})"),
    # The 6 ends JSON's escape for "&".
    ("signature", b"=", rb"=(?:(?<=[?&;6]sig=)|(?<=[?&;6-]signature=))([\w%+/=~-]{16,})"),
    ("api-key", b"?", rb"\?(?:\w+=[\w.,%+-]*+&){0,9}?key=((?=[a-z]*\d)[a-z\d]{24,}+)"),
    ("password", b"identified ", rb"identified (?:with \w+ )?(?:by|as) (?:password )?" + _QUOTED + _ORACLE),
    ("password", b"(", rb"\((?=[\\\"'])(?:(?<=[ =._]password\()|" + _LOGIN_CALL + rb")" + _QUOTED + rb"\)"),
    # A line of .pgpass, or a hash in .htpasswd or /etc/shadow.
    ("password", b":", rb":(?:(?:543\d|6432|\*)" + _PGPASS + rb"|(\$(?:apr1|2[aby]|[156y])\$[\w./$=]{20,}))"),
    ("password", b"sudo -s", rb"echo (?:-n )?" + _ECHOED + rb"sudo -s [a-z]"),
    ("password", b"-securestring ", rb"convertto-securestring (?:-string )?" + _QUOTED),
)
_PASSWORD_COMMANDS = (  # Each of these also needs "passw".
    ("password", b"--password-stdin", rb"echo (?:-n )?" + _ECHOED + rb"[^\n|]{1,200}--password-stdin"),
    ("password", b"htpasswd -", rb"htpasswd -(?:(?=\w*n)\w*b\w*|\w*b\w* \S+) \S+ \\?[\"']?([^\s\"'\\]{4,200})"),
    ("password", b"chpasswd", rb"""echo \\?["']?[\w-]{1,40}:""" + _ECHOED + rb"(?:sudo )?chpasswd"),
    ("password", b"fill(", rb"""fill\(\\?["'][^\s,]{0,40}password[^\s,]{1,6}, ?""" + _QUOTED),
)


def placed_secrets(data: bytes, lowered: bytes) -> Iterator[Secret]:
    # `find` is several times quicker than `in` on short bytes.
    logins = _LOGINS if lowered.find(b"@") >= 0 else ()
    commands = _PASSWORD_COMMANDS if lowered.find(b"passw") >= 0 else ()
    for kind, word, source in (*logins, *_PLACES, *commands):
        if lowered.find(word) >= 0:
            for place in pattern(source).finditer(lowered):
                start, end = place.span(place.lastindex or 0)
                if not is_placeholder(data[start:end]):
                    yield Secret(start, end, kind)
    yield from _flag_secrets(data)
    if lowered.find(b"bearer ") >= 0 or lowered.find(b"authorization") >= 0:
        yield from _header_secrets(data, lowered)
    if lowered.find(b"cookie") >= 0 or lowered.find(b"curl ") >= 0:
        yield from _cookies(data, lowered)
    if data.find(b"Secret") >= 0 and data.find(b"kind") >= 0:
        yield from _kubernetes_secrets(data)


def _flag_secrets(data: bytes) -> Iterator[Secret]:
    position = 0
    seen: dict[bytes, int] = {}  # No command has the same flag twice, so the search for one stops at the last.
    while flag := pattern(rb"-(?<= -)(?:[pPabwuU]|-user\b|-body\b)").search(data, position):
        position = flag.end()
        before = data[max(seen.get(flag[0], 0), flag.start() - 300) : flag.start() - 1]
        seen[flag[0]] = position
        for command, gap in _FLAGS[flag[0]]:
            if pattern(rb"(?:(?<![a-z])|(?<=\\[nt]))" + command + rb"\Z").search(before) and (
                lead := pattern(gap + rb"(?![\s-])").match(data, position)
            ):
                value = value_at(data, lead.end())
                position = value.end
                # In `docker run --name mysql -p3306:3306` it is a port.
                if len(value.text) >= 4 and not is_harmless(value) and not pattern(rb"[\d.]+:\d").match(value.text):
                    yield Secret(value.start, value.end, "password")
                break


def _header_secrets(data: bytes, lowered: bytes) -> Iterator[Secret]:
    value = rb"([\w~+/-]{8,}+(?>[.|][\w~+/-]++)*+=*)"
    name = rb"authorization[\\\"'\]]{0,4} ?[:=,] ?[\\\"'`]{0,4}"
    for source, shortest in ((name + rb"(?:basic|token|bearer|api-?key|key|bot|ssws) ", 8), (b"bearer ", 16)):
        for header in pattern(source + value).finditer(lowered):
            credential = data[header.start(1) : header.end(1)]
            is_words = pattern(rb"[A-Z]?[a-z_./-]+|[A-Z_]+|(?:[A-Z]?[a-z]{3,}+)+").fullmatch(credential[:40])
            if len(credential) >= shortest and not is_words and not is_placeholder(credential):
                yield Secret(*header.span(1), "authorization")
    for header in pattern(name + value + rb"(?![(\[])").finditer(lowered):
        if is_generated(data[header.start(1) : header.end(1)]):
            yield Secret(*header.span(1), "authorization")


def _cookies(data: bytes, lowered: bytes) -> Iterator[Secret]:
    """The values that are generated. A theme or a language stays."""
    jar = rb"""\\?["']?((?>[\w.-]{1,80}+=[^\s;"'\\]*+(?:; ?)?)++)"""
    for start in (rb"""cookie(?:\\?["'])?(?: ?[:=,] ?| )""", rb"-b(?<= -b) "):
        for header in pattern(start + jar).finditer(lowered):
            for cookie in pattern(rb"=([^;]+)").finditer(data, *header.span(1)):
                if is_generated(cookie[1]):
                    yield Secret(*cookie.span(1), "cookie")


def _kubernetes_secrets(data: bytes) -> Iterator[Secret]:
    """Every value under a Secret's `data`, whatever its name. `kind` may come before or after."""
    entry = (
        rb"""(?:\r?\n|\\n)(?:(?!\\n).){0,150}?  [\\"]*+(?!(?:kind|type|apiVersion|immutable)\b)[\w.-]++[\\"]*+: """
        rb"""[\\"']*+([^\s"'\\]++)(?:\\?["'])?,?"""
    )
    position = 0
    while block := pattern(rb"""(?:(?<![a-z_])d|(?<=\\[nt])d|stringD)ata[\\"]*:(?: \{)?(?=[\r\n]|\\n)""").search(
        data, position
    ):
        position = block.end()
        if not pattern(entry).match(data, position):
            continue
        above = pattern(rb"---|apiVersion").split(data[max(0, position - 2_000) : position])[-1]
        below = pattern(rb"---|apiVersion").split(data[position : position + 5_000], 1)[0]
        is_secret = pattern(rb"""kind[\\"]*: [\\"]*Secret\b""").search(above + below)
        while line := pattern(entry).match(data, position):
            position = line.end()
            if is_secret and not is_placeholder(line[1]):
                yield Secret(*line.span(1), "secret")
