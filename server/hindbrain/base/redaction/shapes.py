"""Finds secrets that their own shape gives away: tokens and private keys."""

import re
from collections.abc import Iterator

from hindbrain.base.redaction.values import Secret, pattern

# A kind, the literal start, and a pattern for the rest. Every token holds a run of 20 or more word characters.
_TOKENS = (
    ("anthropic-key", b"sk-ant-", rb"[\w-]{20,}"),
    ("openai-key", b"sk-", rb"(?:(?:proj|svcacct|admin|None)-[\w-]{20,}|[A-Za-z0-9]{20,})"),
    ("openrouter-key", b"sk-or-", rb"v\d-[A-Za-z0-9]{20,}"),
    ("github-token", b"gh", rb"[pousr]_[A-Za-z0-9]{20,}"),
    ("github-token", b"github_pat_", rb"[A-Za-z0-9]{20}\w*"),
    (
        "gitlab-token",
        b"gl",
        rb"(?:pat|dt|rt|ptt|cbt|oas|ft|imt|agent|soat|ffct)-[\w-]{20,}(?:\.[0-9a-z]{2}\.[0-9a-z]{9})?",
    ),
    ("aws-key", b"AKIA", rb"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("aws-key", b"ASIA", rb"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("google-key", b"AIza", rb"[\w-]{30,}"),
    ("google-key", b"GOCSPX-", rb"[\w-]{20,}"),
    ("google-token", b"ya29.", rb"(?:[a-z]\.)?[\w-]{20,}"),
    ("slack-token", b"xox", rb"[abcdeprs]-\d[A-Za-z0-9-]{14,}"),
    ("slack-token", b"xapp-", rb"\d-[A-Za-z0-9-]{14,}"),
    ("stripe-key", b"sk_", rb"(?:live|test)_[A-Za-z0-9]{16,}"),
    ("stripe-key", b"rk_", rb"(?:live|test)_[A-Za-z0-9]{16,}"),
    ("stripe-key", b"whsec_", rb"[A-Za-z0-9+/]{24,}"),
    ("npm-token", b"npm_", rb"[A-Za-z0-9]{30,}"),
    ("pypi-token", b"pypi-Ag", rb"[\w-]{30,}"),
    ("huggingface-token", b"hf_", rb"[A-Za-z0-9]{30,}"),
    ("hindbrain-token", b"hbt_", rb"[\w-]{43,}"),
    ("jwt", b"eyJ", rb"[\w-]{10,2000}+\.[\w-]{3,}+\.[\w-]*(?:\.[\w-]{16,}){0,3}"),
    ("sendgrid-key", b"SG.", rb"[\w-]{20,24}\.[\w-]{30,}"),
    *(("digitalocean-token", prefix, rb"[0-9a-f]{40,}") for prefix in (b"doo_v1_", b"dop_v1_", b"dor_v1_")),
    ("docker-token", b"dckr_pat_", rb"[\w-]{20,}"),
    ("shopify-token", b"shp", rb"(?:at|ca|pa|ss)_[0-9a-fA-F]{32,}"),
    ("groq-key", b"gsk_", rb"[A-Za-z0-9]{40,}"),
    ("xai-key", b"xai-", rb"[A-Za-z0-9]{40,}"),
    ("linear-key", b"lin_api_", rb"[A-Za-z0-9]{30,}"),
    ("notion-token", b"ntn_", rb"[A-Za-z0-9]{40,}"),
    ("supabase-token", b"sbp_", rb"[0-9a-f]{40,}"),
    ("vault-token", b"hvs.", rb"[A-Za-z0-9]{8}[\w-]{16,}"),
    ("private-key", b"AGE-SECRET-KEY-1", rb"[A-Z0-9]{50,}"),
    # A PEM file and Docker's logins in Base64, as Kubernetes keeps them. The choices spell PRIVATE at each offset.
    ("private-key", b"LS0tLS1CRUdJTi", rb"\w{0,16}(?:UFJJVkFUR|BSSVZBVE|QUklWQVRF)[A-Za-z0-9+/=]{16,}"),
    ("docker-token", b"eyJhdXRocyI6", rb"[A-Za-z0-9+/=]{20,}"),
    ("onepassword-token", b"ops_eyJ", rb"[\w+/=-]{40,}"),
    ("alibaba-key", b"LTAI", rb"[A-Za-z0-9]{20}\b"),
    ("artifactory-token", b"AKCp", rb"[A-Za-z0-9]{60,}"),
    ("atlassian-token", b"ATATT3", rb"[\w=-]{40,}"),
    ("aws-key", b"ABSK", rb"[A-Za-z0-9+/=]{100,}"),
    ("databricks-token", b"dapi", rb"[0-9a-f]{32}\b"),
    ("doppler-token", b"dp.", rb"(?:pt|st|sa|ct)\.(?:\w{1,12}\.)?[A-Za-z0-9]{40,}"),
    ("fly-token", b"fm2_", rb"[\w+/=]{80,}"),
    ("grafana-token", b"glsa_", rb"\w{32,}"),
    ("grafana-token", b"glc_", rb"[A-Za-z0-9+/=]{32,}"),
    ("heroku-key", b"HRKU-", rb"[\w-]{30,}"),
    ("langsmith-key", b"lsv2_", rb"(?:pt|sk)_\w{32,}"),
    ("newrelic-key", b"NRAK-", rb"[A-Z0-9]{27}"),
    ("perplexity-key", b"pplx-", rb"[A-Za-z0-9]{40,}"),
    ("planetscale-token", b"pscale_", rb"(?:tkn|pw|oauth)_[\w=.-]{32,}"),
    ("postman-key", b"PMAK-", rb"[0-9a-f-]{50,}"),
    ("pulumi-token", b"pul-", rb"[0-9a-f]{40}"),
    ("rubygems-token", b"rubygems_", rb"[0-9a-f]{48}"),
    ("sentry-token", b"sntry", rb"[su]_[\w+/=]{40,}"),
    ("square-token", b"sq0", rb"(?:atp|csp)-[\w-]{22,}"),
    ("tailscale-key", b"tskey-", rb"[a-z]+-[A-Za-z0-9]+-[A-Za-z0-9]{20,}"),
    ("twilio-key", b"SK", rb"[0-9a-f]{32}\b"),
)
_WORD_MASK = bytes(ord("w") if byte < 128 and (chr(byte).isalnum() or byte in b"_-") else 32 for byte in range(256))
_LONG_WORD = b"w" * 20
# A token starts a word, or follows an escape: \n, %3D, \u003d or a terminal colour.
_WORD_START = rb"(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-Fa-f]{2}|\\u[0-9A-Fa-f]{4}|\[[\d;]*m)\Z"

_KEY_MARKER = rb"-----(BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
# Between a key's lines come line ends (perhaps escaped), quotes, line numbers and diff marks.
_KEY_LINES = (
    rb"(?:(?>\s|\\+[nr]){1,20}+(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,100}){0,4}"
    rb"(?>(?:\\{1,4}[nr]|[^A-Za-z]){0,60}?[A-Za-z0-9+/=]{20,}+)++"
    rb"(?:(?:\r?\n|\\+n)[A-Za-z0-9+/=]{1,19}(?=[\r\n\\\"]|\Z))?"
)


def shaped_secrets(data: bytes) -> list[Secret]:
    found: list[Secret] = []
    if words := _long_words(data):
        found += _tokens(data, words)
        if b":AA" in words:
            bots = pattern(rb":(?<=\d{8}:)(AA[\w-]{32,})").finditer(data)
            found += (Secret(*bot.span(1), "telegram-token") for bot in bots)
    if data.find(b"PRIVATE KEY") >= 0:
        found += _private_keys(data)
    return found


def _long_words(data: bytes) -> bytes:
    """The small share of the text in which a token could start."""
    mask = data.translate(_WORD_MASK) + b" "
    words = []
    end = 0
    while (start := mask.find(_LONG_WORD, end)) >= 0:
        end = mask.find(b" ", start)
        words.append(data[max(0, start - 20) : end])
    return b" ".join(words)


def _tokens(data: bytes, words: bytes) -> Iterator[Secret]:
    for kind, prefix, rest in _TOKENS:
        if words.find(prefix) < 0:
            continue
        for token in pattern(re.escape(prefix) + rest).finditer(data):
            starts_word = pattern(_WORD_START).search(data[max(0, token.start() - 12) : token.start()])
            if starts_word and not token[0].lower().endswith((b"x" * 12, b"_here", b"-here")):
                yield Secret(*token.span(), kind)


def _private_keys(data: bytes) -> Iterator[Secret]:
    """Whole keys, and keys that lack either end. Code that only names the markers holds no key."""
    markers = list(pattern(_KEY_MARKER).finditer(data))
    for index, marker in enumerate(markers):
        if marker[1] == b"END":
            floor = markers[index - 1].end() if index else 0
            backwards = data[floor : marker.start()][::-1]
            if tail := pattern(rb"[\s\\]{0,4}[\w+/=]{0,80}+(?:[\s\\]{1,4}[A-Za-z0-9+/]{60,}+)+").match(backwards):
                yield Secret(marker.start() - tail.end(), marker.end(), "private-key")
            continue
        following = markers[index + 1] if index + 1 < len(markers) else None
        limit = following.start() if following else len(data)
        if following and following[1] == b"END" and _is_mostly_base64(data[marker.end() : limit]):
            yield Secret(marker.start(), following.end(), "private-key")
        elif body := pattern(_KEY_LINES).match(data, marker.end(), limit):
            yield Secret(marker.start(), body.end(), "private-key")


def _is_mostly_base64(body: bytes) -> bool:
    return sum(map(len, pattern(rb"[A-Za-z0-9+/=]{12,}").findall(body))) * 2 > len(b"".join(body.split()))
