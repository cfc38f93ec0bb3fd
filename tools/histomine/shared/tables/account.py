"""The account of a cohort: what was left out, and what was decided for the user."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from histomine.shared.phrases import counted, listing
from histomine_schemas.cohort import Excluded, Exclusion


@dataclass
class Account:
    exclusions: list[Exclusion] = field(default_factory=list)
    choices: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    """For the report's first screen."""

    def exclude(self, what: Excluded, reason: str, ids: Iterable[str]) -> None:
        unique = set(ids)
        if what == "patient":  # counted once, under the first reason, so that the patient flow adds up
            unique = unique.difference(*(each.ids for each in self.exclusions if each.what == what))
        if unique:
            self.exclusions.append(Exclusion(what=what, reason=reason, ids=sorted(unique)))

    def choose(self, sentence: str) -> None:
        self.choices.append(sentence)

    def lines(self) -> list[str]:
        return (
            self.choices
            + [
                f"Left out {counted(len(each.ids), each.what)} ({each.reason}): {listing(each.ids, 3)}."
                for each in self.exclusions
            ]
            + self.cautions
        )
