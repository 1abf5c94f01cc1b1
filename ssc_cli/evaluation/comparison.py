"""Two setups on the sequences that both have scored."""

from dataclasses import dataclass
from typing import NamedTuple

from ssc_cli.errors import UsageError
from ssc_cli.evaluation.measures import Input, Measure, input_of, mean
from ssc_cli.evaluation.record import Record
from ssc_cli.evaluation.setups import Setup
from ssc_cli.evaluation.sweeps import by_scene

_DIGITS = 12  # Differences are rounded to these decimals, so that rounding error does not break a tie.


class Pair(NamedTuple):
    input: Input
    first: float
    second: float
    lead: float
    """By how much the first is better."""


@dataclass(frozen=True)
class Comparison:
    first: Setup
    second: Setup
    measure: Measure
    pairs: list[Pair]
    """Those that differ most come first."""
    unpaired: list[str]
    """The sequences that only one of the two has scored."""

    @classmethod
    def of(cls, first: Setup, second: Setup, measure: Measure) -> "Comparison":
        ours, theirs = (measure.by_input(setup.records) for setup in (first, second))
        pairs = [
            Pair(key, ours[key], theirs[key], round(measure.sign * (theirs[key] - ours[key]), _DIGITS))
            for key in sorted(ours.keys() & theirs.keys())
        ]
        if not pairs:
            raise UsageError(f"no sequence has a {measure.column} from both '{first.label}' and '{second.label}'")
        unpaired = sorted(sequence for sequence, _ in ours.keys() ^ theirs.keys())
        return cls(first, second, measure, sorted(pairs, key=lambda pair: -abs(pair.lead)), unpaired)

    def scene_leads(self) -> list[float]:
        """The first setup's mean lead on each scene."""
        scenes = by_scene({pair.input: pair.lead for pair in self.pairs})
        return [round(mean(leads) or 0, _DIGITS) for leads in scenes.values()]

    def p_value(self) -> float:
        """Of Wilcoxon's two-sided signed-rank test, by scene. Errors have too long a tail for a t-test."""
        from scipy.stats import wilcoxon

        leads = [lead for lead in self.scene_leads() if lead]
        return float(wilcoxon(leads).pvalue) if len(leads) > 1 else 1.0

    def runs(self, pair: Pair) -> list[Record]:
        """Each setup's run on that input, with its lowest seed."""
        scored = (
            [record for record in setup.records if input_of(record) == pair.input and record.status == "ok"]
            for setup in (self.first, self.second)
        )
        return [min(records, key=lambda record: record.seed) for records in scored]


def tally(leads: list[float]) -> tuple[int, int, int]:
    """Wins, ties and losses."""
    return sum(lead > 0 for lead in leads), leads.count(0), sum(lead < 0 for lead in leads)
