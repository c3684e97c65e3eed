"""Lists wings with their projects, finds those that are one project, and merges or renames them."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import TypedDict

from hindbrain.base import names
from hindbrain.base.errors import HindbrainError, StorageError
from hindbrain.base.project import short_name
from hindbrain.ingest.projects.folders import folders_of
from hindbrain.ingest.projects.links import same_projects
from hindbrain.operations.replies import Done
from hindbrain.operations.session import Session
from hindbrain.palace.records import Filter, Wing
from hindbrain.palace.slots import TOKENS
from hindbrain.palace.wings import refuse_former_name, unknown_wing


class Proposal(TypedDict):
    into: str
    wings: list[str]  # The largest first. It need not hold `into`.
    evidence: list[str]


class WingSummary(TypedDict):
    wing: str
    drawers: int
    folders: list[str]
    remotes: list[str]
    former_names: list[str]


class WingList(TypedDict):
    wings: list[WingSummary]
    proposals: list[Proposal]


class Merged(Done):
    wing: str
    merged: list[str]
    drawers: int


class Merges(Done):
    merges: list[Merged]


def list_wings(session: Session) -> WingList:
    proposals, sizes = proposed_merges(session), _sizes(session)

    def values(wing: Wing, kind: str) -> list[str]:
        return [key.removeprefix(kind) for key in wing.keys if key.startswith(kind)]

    held = {*sizes, *(fact.wing for fact in session.store.facts.all(None))}
    wings = [
        WingSummary(
            wing=wing.name,
            drawers=sizes[wing.name],
            folders=values(wing, "path:"),
            remotes=values(wing, "remote:"),
            former_names=list(wing.former_names),
        )
        for wing in session.store.wings.all()
        if wing.name and wing.name in held
    ]
    return {"wings": sorted(wings, key=lambda wing: -wing["drawers"]), "proposals": proposals}


def splits(listed: WingList) -> list[Proposal]:
    """The proposed merges, and then, with no evidence, the wings that only the names of their folders link."""
    groups: list[tuple[list[str], set[str]]] = []
    proposed = {wing: proposal["into"] for proposal in listed["proposals"] for wing in proposal["wings"]}
    for wing in listed["wings"]:
        signs = {*map(short_name, wing["folders"]), f"wing:{proposed.get(wing['wing'], wing['wing'])}"} - {""}
        if group := next((group for group in groups if group[1] & signs), None):
            group[0].append(wing["wing"])
            group[1].update(signs)
        else:
            groups.append(([wing["wing"]], signs))
    by_name = [
        Proposal(into=proposed.get(largest, largest), wings=[proposed.get(largest, largest), *namesakes], evidence=[])
        for (largest, *others), _ in groups
        if (namesakes := [wing for wing in others if wing not in proposed])
    ]
    return [*listed["proposals"], *by_name]


def describe_split(split: Proposal) -> str:
    """The same sentence wherever a split is shown."""
    others = ", ".join(wing for wing in split["wings"] if wing != split["into"])
    if split["evidence"]:
        return f"There is evidence that {split['into']} is one project with {others}."
    return f"Only the names of their folders link {others} to {split['into']}."


def proposed_merges(session: Session) -> list[Proposal]:
    """Also gives each wing the keys that its folders have shown, by which a hook will know them."""
    store, wings = session.store, session.store.wings.all()
    folders = folders_of(store, wings)
    owners = {key: wing.name for wing in wings for key in wing.keys}
    with suppress(StorageError):
        for folder in folders:
            if new := sorted(folder.keys - owners.keys()):
                session.writer.put_wing(Wing(folder.wing, new))
    groups = same_projects(folders, owners)
    sizes, proposals = _sizes(session) if groups else Counter(), []
    for links in groups:
        group = sorted({wing for link in links for wing in link[:2]}, key=lambda wing: (-sizes[wing], wing))
        # It is named for its busiest folder, unless another project has that name.
        busiest = os.path.basename(next(f.root for f in folders if f.wing in group).replace("\\", "/"))
        name = busiest if busiest and store.wings.find(busiest) in group else group[0]
        evidence = [f"{link.one} and {link.other}: {link.evidence}" for link in links]
        proposals.append(Proposal(into=name, wings=group, evidence=evidence))
    return proposals


def join_projects(session: Session) -> list[str]:
    """Merges the wings that Hindbrain made by itself. Returns the projects whose merge is left to the user."""
    left = []
    for proposal in proposed_merges(session):
        with suppress(WideningError), session.store.writing():
            automatic = {wing.name for wing in session.store.wings.all() if wing.is_automatic}
            chosen = [wing for wing in proposal["wings"] if wing not in automatic]
            if moved := [wing for wing in proposal["wings"] if wing in automatic]:
                _merge(session, moved, Wing(chosen[0]) if chosen else Wing(proposal["into"], is_automatic=True))
            if len(chosen) > 1:
                left.append(proposal["into"])
    return left


def merge_wings(session: Session, wings: Sequence[str], into: str) -> Merged:
    """`into` may be a new name."""
    into = names.checked(session.writer.clean(into), "The wing's name")
    with session.store.writing():
        found = list(dict.fromkeys(_existing(session, wing) for wing in wings))
        holder = session.store.wings.find(into)
        if holder and (holder not in found or names.fold(holder) == names.fold(into)):
            into = holder
        if not (moved := [wing for wing in found if wing != into]):
            raise HindbrainError(f"That is the wing {into} already. Name another wing to merge into it.")
        _merge(session, moved, Wing(into))
    return Merged(success=True, wing=into, merged=moved, drawers=_sizes(session)[into])


def merge_proposed(session: Session) -> Merges:
    """Makes all of the merges or, if one is refused, none."""
    proposals = proposed_merges(session)
    with session.store.writing():
        return Merges(success=True, merges=[merge_wings(session, each["wings"], each["into"]) for each in proposals])


def rename_wing(session: Session, old: str, new: str) -> Merged:
    new = names.checked(session.writer.clean(new), "The wing's name")
    with session.store.writing():
        old = _existing(session, old)
        if (holder := session.store.wings.find(new)) not in (None, old):
            raise HindbrainError(f"The name {new} belongs to the wing {holder}. To join the two, use `wings merge`.")
        _merge(session, [old], Wing(new))
    return Merged(success=True, wing=new, merged=[old], drawers=_sizes(session)[new])


class WideningError(HindbrainError):
    """A merge would show a team's token more than it was given."""


def _merge(session: Session, wings: Sequence[str], into: Wing) -> None:
    store = session.store

    def meant(name: str) -> str:
        return names.fold(store.wings.find(name) or name)

    existing = {meant(wing) for wing in (*wings, into.name) if store.wings.find(wing)}
    for token in store.ledger.value(TOKENS):
        granted = set(map(meant, token["wings"] or ()))
        if granted & {*existing, meant(into.name)} and not granted >= existing:
            raise WideningError(
                f"The token {token['name']} is limited to some of these wings, and would then see the others."
                " Revoke it first, or give it all of them."
            )
    store.wings.merge(wings, into)


def _existing(session: Session, name: str) -> str:
    if found := session.store.wings.find(name):
        refuse_former_name(name, found)
        return found
    raise unknown_wing(name, [wing for wing in session.store.wings.numbers() if wing])


def _sizes(session: Session) -> Counter[str]:
    sizes: Counter[str] = Counter()
    for wing, _, size in session.store.drawers.count_by_room(Filter()):
        sizes[wing] += size
    return sizes
