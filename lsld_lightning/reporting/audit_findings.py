"""An audit's main findings, in sentences."""

from collections.abc import Iterator

import pandas as pd

from lsld_lightning.agreement.analysis import Audit
from lsld_lightning.agreement.judges import ALL, pairs_of
from lsld_lightning.agreement.kappa import share_of
from lsld_lightning.agreement.verdicts import Judge, tally
from lsld_lightning.reporting.tables import with_interval

_ENOUGH_ITEMS = 30
_LOPSIDED = 0.9


def findings(audit: Audit) -> Iterator[str]:
    overall = audit.pairs[(audit.pairs["subset"] == ALL) & audit.pairs["kappa"].notna()]
    if (overall["n"] >= _ENOUGH_ITEMS).any():
        overall = overall[overall["n"] >= _ENOUGH_ITEMS]
    rates = audit.flag_rates[audit.flag_rates["part"] == ALL].set_index("judge")["flag_rate"]
    if len(audit.machines) > 1:
        flags, votes = tally(judge.verdict for judge in audit.machines)
        disputed = share_of(((flags > 0) & (flags < votes))[votes > 1])
        joint = audit.joint[:1]  # among the machines, on all items
        (kappa,) = with_interval(joint["fleiss_kappa"], joint["low"], joint["high"])
        yield (
            f"Which of the {len(audit.machines)} machines is deployed decides the fate of {disputed.value:.0%} of "
            "items. "
            f"They flag {_range(rates, audit.machines)}, and their Fleiss' kappa is {kappa}."
            if disputed.n
            else "No item has verdicts from two machines, so they can't be compared. Check their item ids."
        )
    humans = audit.main_groups or audit.verdicts.of_kind("everyone")
    if len(among := pairs_of(overall, humans, humans)):
        yield f"Groups flag {_range(rates, humans)}. {_extremes(among)}"
    for panel in audit.verdicts.of_kind("panel") or audit.machines:
        if len(sides := pairs_of(overall, [panel], humans)):
            yield f"The judge {panel.name!r} flags {rates[panel.name]:.0%} of items. Against people, {_extremes(sides)}"
    if len(guesses := audit.guesses[audit.guesses["subset"] == ALL].dropna(subset="kappa")):
        best, worst = guesses.iloc[0], guesses.iloc[-1]
        yield (
            f"The best guess at another group is {best['judge_a']} ({_kappa(best)}); the worst is "
            f"{worst['judge_a']} ({_kappa(worst)})."
        )
    if len(tested := audit.cohesion.dropna(subset="p_value")):
        apart = tested[tested["p_value"] < 0.05]
        named = ", ".join(f"{row.group} (GAI {row.gai:.2f})" for row in apart.itertuples())
        yield (
            f"Groups whose cohesion differs from a random group's (corrected p < 0.05): {named or 'none'}, of "
            f"{len(tested)} tested."
        )
    lopsided = audit.flag_rates[audit.flag_rates["judge"].isin([one.name for one in humans or audit.machines])]
    mean = lopsided.groupby("part")["flag_rate"].mean()
    if len(parts := mean[(mean > _LOPSIDED) | (mean < 1 - _LOPSIDED)]):
        where = ", ".join(f"{part} ({rate:.0%} flagged)" for part, rate in parts.items())
        yield (
            f"Read kappa with care in {where}: it collapses when nearly every verdict is the same, even if judges "
            "agree."
        )


def _range(rates: pd.Series, judges: list[Judge]) -> str:
    own = rates[[judge.name for judge in judges]].dropna()
    return (
        f"from {own.min():.0%} ({own.idxmin()}) to {own.max():.0%} ({own.idxmax()}) of items" if len(own) else "nothing"
    )


def _kappa(pair: pd.Series) -> str:
    return f"kappa {pair['kappa']:.2f} [{pair['kappa_low']:.2f}, {pair['kappa_high']:.2f}]"


def _extremes(pairs: pd.DataFrame) -> str:
    worst, best = (pairs.sort_values("kappa").iloc[place] for place in (0, -1))
    if len(pairs) == 1:
        return f"{best['judge_a']} and {best['judge_b']} agree at {_kappa(best)}."
    overlap = " The intervals overlap, so this order is uncertain." if worst["kappa_high"] >= best["kappa_low"] else ""
    return (
        f"{best['judge_a']} and {best['judge_b']} agree most ({_kappa(best)}); "
        f"{worst['judge_a']} and {worst['judge_b']} least ({_kappa(worst)}).{overlap}"
    )
