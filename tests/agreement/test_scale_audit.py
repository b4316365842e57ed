import krippendorff
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from lsld_lightning import Annotations, InputError, run_audit
from tests.support import scale_table

SCALE = [1, 2, 3, 4, 5]


def audit(table, verdicts=None, permutations=0, **settings):
    data = Annotations.from_frame(table, descriptors=["region"], **(settings or {"scale": SCALE}))
    return run_audit(data, verdicts, permutations=permutations)


def alpha(table, level):
    return krippendorff.alpha(
        table.pivot(index="rater_id", columns="item_id", values="label"), level_of_measurement=level
    )


@pytest.mark.parametrize(("kind", "level"), [("scale", "ordinal"), ("classes", "nominal")])
def test_alpha_against_the_krippendorff_package(kind, level):
    table = scale_table(per_item=5)
    result = audit(table, **{kind: SCALE})
    assert result.reliability["alpha"][0] == pytest.approx(alpha(table, level))
    expected = [alpha(own, level) for _, own in table.groupby("region")]
    assert result.groups["alpha"].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(("kind", "weights"), [("scale", "quadratic"), ("classes", None)])
def test_kappa_of_rater_pairs_against_scikit_learn(kind, weights):
    table = scale_table(raters=4, per_item=3)
    wide = table.pivot(index="item_id", columns="rater_id", values="label")
    for row in audit(table, **{kind: SCALE}).tables["rater_pairs"].itertuples():
        both = wide[[row.judge_a, row.judge_b]].dropna().to_numpy().T
        assert (row.kappa, row.n) == (
            pytest.approx(cohen_kappa_score(*both, labels=SCALE, weights=weights)),
            both.shape[1],
        )


def test_groups_are_compared_by_their_medians_and_gaps_are_in_the_scales_own_numbers():
    table = scale_table().assign(label=lambda rows: 10 * rows["label"])
    result = audit(table, scale=[10, 20, 30, 40, 50])
    medians = table.pivot_table("label", "item_id", "region", "median")[["North", "South"]].dropna().astype(int)
    kappa = result.agreement.set_index(["judge_a", "judge_b"])["kappa"]["North", "South"]
    assert kappa == pytest.approx(
        cohen_kappa_score(*medians.to_numpy().T, labels=range(10, 55, 5), weights="quadratic")
    )
    for row in result.gaps.itertuples():
        own, others = table[table["region"] == row.group], table[table["region"] != row.group]
        gaps = own["label"] - own["item_id"].map(others.groupby("item_id")["label"].mean())
        assert (row.gap, row.mean_answer) == pytest.approx((gaps.mean(), own["label"].mean()))


@pytest.mark.parametrize("kind", ["scale", "classes"])
def test_a_planted_gap_is_found_and_none_without_one(kind):
    def found(shift, seed):
        table = scale_table(items=200, raters=60, per_item=4, shift=shift, seed=seed)
        table["region"] = table["region"].replace("Centre", "North")  # two thirds against one
        return audit(table, permutations=200, **{kind: SCALE})

    planted = found(1.5, 0)
    assert planted.findings[0].startswith("Groups differ by region")
    assert ("points of the scale" in planted.findings[0]) == (kind == "scale")
    assert sum(found(0, seed).findings[0].startswith("Groups differ") for seed in range(5)) == 0


def test_a_machine_is_compared_on_the_binary_question(tmp_path):
    table = scale_table(per_item=7)
    majority = (table["label"] >= 4).groupby(table["item_id"]).mean() > 0.5
    verdicts = pd.DataFrame({"item_id": majority.index, "judge": "bot", "verdict": np.roll(majority, 1) | majority})
    with pytest.raises(InputError, match=r"dataset\.threshold="):
        audit(table, verdicts)
    result = audit(table, verdicts, scale=SCALE, threshold=4)
    kappa = result.agreement.set_index(["judge_a", "judge_b"])["kappa"]["bot", "everyone"]
    assert kappa == pytest.approx(cohen_kappa_score(verdicts["verdict"], majority))
    assert "ordinal alpha" in audit(table).save(tmp_path).read_text()
