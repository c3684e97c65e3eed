"""Decides which wings are one project. A false merge is worse than a split, so each rule asks for much."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

from hindbrain.base.git import commits_held
from hindbrain.base.project import are_alike, short_name
from hindbrain.base.text import counted
from hindbrain.ingest.projects.folders import Folder, branches_held, have_diverged

_FEWEST_FILES = 3
_SHARE_OF_FILES = 0.25  # Of those known in the folder that has fewer.
_USUAL_BRANCHES = ("main", "master", "develop", "dev", "trunk", "HEAD")
# A path made only of these words, such as src/routes/users.ts, is in any number of unrelated projects.
_USUAL_WORDS = frozenset(
    """
    admin agents api app application apps assets auth base bin build cargo changelog ci claude cli client cmd common
    components compose config conftest constants contributing controller controllers core css database db dependabot
    deps dev development doc docker dockerfile docs dto entity env environments errors eslint eslintrc example gemfile
    github gitignore global globals go gradle handler handlers health helpers hooks html index init initializers
    internal java layout lib license lint local lock logger login main makefile manage middleware migrations mod model
    models module next package page pages pkg plan pom prisma production public py pyproject readme release repository
    requirements resources route router routers routes schema schemas scripts serializers server service services
    settings setup spec src static styles tailwind templates test tests todo tsconfig types ui urls user users util
    utils v views vite workflows
    """.split()  # noqa: SIM905
)
_KEY_MEANINGS = {"remote": "the remote {}", "disk": "one repository, moved"}


class Link(NamedTuple):
    one: str  # A wing.
    other: str
    evidence: str


def same_projects(folders: Sequence[Folder], owners: Mapping[str, str]) -> list[list[Link]]:
    """For each project that lies in several wings, the links that join them. `owners` gives each key's wing."""
    group_of = {wing: {wing} for wing in (*owners.values(), *(folder.wing for folder in folders))}
    links: list[Link] = []

    def join(link: Link) -> None:
        if link.other not in group_of[link.one]:
            joined = group_of[link.one] | group_of[link.other]
            group_of.update(dict.fromkeys(joined, joined))
            links.append(link)

    for link in (*_by_keys(folders, owners), *_by_commits(folders), *_by_files(folders)):
        join(link)
    for claims in _claims_on_lost_folders(folders):
        # A path such as /tmp/review may have served several projects, and must not join them.
        if claims and all(claim.other in group_of[claims[0].other] for claim in claims):
            join(claims[0])
    groups: dict[str, list[Link]] = {}
    for link in links:
        groups.setdefault(min(group_of[link.one]), []).append(link)
    return list(groups.values())


def _by_keys(folders: Sequence[Folder], owners: Mapping[str, str]) -> Iterator[Link]:
    owners = dict(owners)
    for folder in folders:
        for key in sorted(folder.keys):
            kind, _, value = key.partition(":")
            meaning = _KEY_MEANINGS.get(kind, "two spellings of one folder").format(value)
            yield Link(folder.wing, owners.setdefault(key, folder.wing), meaning)


def _by_commits(folders: Sequence[Folder]) -> Iterator[Link]:
    holders: dict[str, set[int]] = {}
    for number, folder in enumerate(folders):
        for commit in filter(None, (*folder.commits, folder.first_commit)):
            holders.setdefault(commit, set()).add(number)
    lost = sorted({commit for folder in folders if not folder.is_here for commit in folder.commits})
    for number, folder in enumerate(folders):
        for commit in commits_held(folder.root, lost) if folder.is_here and lost else ():
            holders[commit].add(number)
    shared = Counter(pair for numbers in holders.values() for pair in combinations(sorted(numbers), 2))
    for (first, second), count in sorted(shared.items()):
        one, other = folders[first], folders[second]
        is_alike = are_alike(one.root, other.root)
        # Projects that began as clones of one template share its commits.
        is_namesake = is_alike or bool(_names(one.remotes) & _names(other.remotes))
        if one.wing == other.wing or (
            not is_namesake and ((one.remotes and other.remotes) or have_diverged(one, other))
        ):
            continue
        if one.first_commit == other.first_commit != "":
            yield Link(other.wing, one.wing, f"the first commit {one.first_commit[:7]}")
        elif count > 1 or is_alike:  # One short hash can be the same by chance.
            yield Link(other.wing, one.wing, f"{counted(count, 'commit')} in common")


def _by_files(folders: Sequence[Folder]) -> Iterator[Link]:
    namesakes: dict[str, list[Folder]] = {}
    for folder in folders:
        namesakes.setdefault(short_name(folder.root), []).append(folder)
    for one, other in (pair for group in namesakes.values() for pair in combinations(group, 2)):
        if one.wing != other.wing and not _are_told_apart(one, other) and (shared := _same_files(one, other)):
            yield Link(other.wing, one.wing, f"the same name, and {len(shared)} files in common, such as {shared[0]}")


def _claims_on_lost_folders(folders: Sequence[Folder]) -> Iterator[list[Link]]:
    """For each folder that is no repository here, the projects of which it may have been a worktree or a part."""
    on_disk = cache(lambda number: branches_held(folders[number]) if folders[number].is_here else set())
    for lost in (folder for folder in folders if not folder.is_here):
        root, name = lost.root.replace("\\", "/"), short_name(lost.root)
        branches = lost.branches.difference(_USUAL_BRANCHES)
        # A worktree is usually named after its branch, or after its project.
        named_for = {branch for branch in branches if len(short_name(branch)) > 3 and short_name(branch) in name}
        claims = []
        for number, project in enumerate(folders):
            if project.wing == lost.wing or _are_told_apart(lost, project):
                continue
            top = project.root.replace("\\", "/")
            is_namesake = top.rpartition("/")[2] in re.split(r"[-_. ]", root.rpartition("/")[2]) or (
                root.startswith(top) and root[len(top) : len(top) + 1] in ("-", "_", ".")
            )
            if root in project.worktrees:
                evidence = f"{root} was its worktree"
            elif named_for and (known := named_for & (project.branches | on_disk(number))):
                evidence = f"{root} was a worktree on its branch {min(known)}"
            elif branches and (named_for or is_namesake) and (shared := _same_files(lost, project)):
                evidence = f"{root} was a worktree with {len(shared)} of its files, such as {shared[0]}"
            elif root.startswith(top + "/") and _is_part(lost, project, root[len(top) + 1 :]):
                evidence = f"{root} was a folder inside it"
            else:
                continue
            claims.append(Link(lost.wing, project.wing, evidence))
        yield claims


def _is_part(inner: Folder, outer: Folder, prefix: str) -> bool:
    """Hosts record a branch only inside a repository, so a mere parent folder of many projects has none."""
    return bool(inner.branches & outer.branches) and any(f"{prefix}/{file}" in outer.files for file in inner.files)


def _are_told_apart(one: Folder, other: Folder) -> bool:
    if one.first_commit and other.first_commit and one.first_commit != other.first_commit:
        return True
    # Mirrors have other hosts, so only the owner and the name count.
    ours, theirs = ({short_name("".join(r.split("/")[-2:])) for r in folder.remotes} for folder in (one, other))
    return bool(ours and theirs) and ours.isdisjoint(theirs)


def _same_files(one: Folder, other: Folder) -> list[str]:
    """The telling files that both hold, if there are enough of them."""
    ours, theirs = (set(filter(_is_telling, folder.files)) for folder in (one, other))
    shared = {file for file in ours | theirs if _holds(one, file) and _holds(other, file)}
    fewest = min(filter(None, (len(ours), len(theirs))), default=0)
    return sorted(shared) if len(shared) >= max(_FEWEST_FILES, _SHARE_OF_FILES * fewest) else []


def _holds(folder: Folder, file: str) -> bool:
    return file in folder.files or (folder.is_here and os.path.isfile(os.path.join(folder.root, file)))


def _is_telling(file: str) -> bool:
    stem, extension = os.path.splitext(file)
    return bool(extension) and not _USUAL_WORDS.issuperset(re.findall(r"[^\W\d_]+", stem.lower()))


def _names(remotes: set[str]) -> set[str]:
    return set(map(short_name, remotes))
