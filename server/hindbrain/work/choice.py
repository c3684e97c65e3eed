"""Narrows a list of conversations to those that changed a file, dealt with a pull request, or hold some words."""

from collections.abc import Sequence

from hindbrain.base.shell import file_name
from hindbrain.palace.index import analyser
from hindbrain.palace.index.tags import OPENED, pulls_in
from hindbrain.palace.records import ConversationSummary, Filter
from hindbrain.palace.store import Store
from hindbrain.work.activity import drawers_of, is_own_pull
from hindbrain.work.conversations import record_of, title_of

Summaries = list[ConversationSummary]
_TRUNKS = ("", "main", "master", "trunk", "develop", "HEAD")


def changing(store: Store, found: Summaries, where: Filter, path: str) -> Summaries:
    """`path` is the end of a file's path, or a folder. Paths in calls come from any machine, so their start varies."""
    tags = store.drawers.tagged("changed", where, [file_name(path)]) or store.drawers.tagged("changed", where)
    wanted = f"/{path.strip('/')}/"
    changed = {(tag.host, tag.conversation) for tag in tags if wanted in f"/{tag.value}/".replace("\\", "/")}
    return [each for each in found if each[:2] in changed]


def about_pull_request(
    store: Store, found: Summaries, where: Filter, number: str
) -> tuple[Summaries, dict[tuple[str, str], str]]:
    """Those that name it, and those on the branch that it was opened from. For these, it also gives that branch."""
    named = store.drawers.tagged("pull", Filter(where.wings), [number])
    tags = [tag for tag in named if is_own_pull(tag, record_of(store, tag.host, tag.conversation))]
    about = {(tag.host, tag.conversation) for tag in tags}
    for record in store.conversations.all():
        about.update(record[:2] for _, linked in pulls_in(" ".join(record.pull_requests)) if linked == number)
    openings = drawers_of(store, [tag for tag in tags if tag.value.startswith(OPENED)])
    on_branch = {
        each[:2]: opening.branch
        for opening in openings
        if opening.branch not in _TRUNKS
        for each in store.drawers.conversations(Filter((opening.wing,), branch=opening.branch))
    }
    return [each for each in found if each[:2] in about or each[:2] in on_branch], on_branch


def holding(store: Store, found: Summaries, where: Filter, terms: Sequence[str]) -> Summaries:
    """The best match first: all the words in its title or branch, and then the most passages that hold them all."""
    counts = store.drawers.passages_holding(terms, where._replace(kinds=("message",)))
    titles = {record[:2]: record.title for record in store.conversations.all()}
    strength = {}
    for each in found:
        # An opening request is a message, so it need not be read where no message matches.
        title = title_of(store, *each[:2]) if each[:2] in counts else titles.get(each[:2], "")
        is_named = analyser.count_terms(f"{title} {each.branch} {each.name}").keys() >= set(terms)
        strength[each] = is_named, counts.get(each[:2], 0)
    return sorted((each for each in found if any(strength[each])), key=strength.__getitem__, reverse=True)
