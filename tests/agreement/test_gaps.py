"""Claims about groups, on unequal groups and few ratings an item. benchmarks/audit_null.py does this on real data."""

import html
import re
from dataclasses import replace

import krippendorff
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from statsmodels.api import OLS
from statsmodels.stats import inter_rater
from statsmodels.stats.multitest import multipletests

from lsld_lightning import Annotations, InputError, load_dataset, run_audit
from lsld_lightning.agreement import kappa, two_way
from lsld_lightning.agreement.analysis import Audit
from lsld_lightning.agreement.evidence import evidence_of
from lsld_lightning.agreement.gaps import gap_table
from lsld_lightning.reporting.audit.findings import findings
from lsld_lightning.reporting.page import Page
from lsld_lightning.reporting.style import new_figure, short_names
from tests.support import CASES, command


def simulated(seed, effect=0.0, items=300, sizes=(90, 20, 10), each=7):
    """Raters differ widely in strictness. `effect` is added to the log-odds of group B."""
    rng, group = np.random.default_rng(seed), np.repeat(list("ABC"), sizes)
    item = np.repeat(np.arange(items), each)
    rater = np.concatenate([rng.permutation(len(group))[:each] for _ in range(items)])
    level = rng.normal(-1, 1, items)[item] + (rng.normal(0, 0.8, len(group)) + effect * (group == "B"))[rater]
    return Annotations(
        "simulated",
        pd.DataFrame({"item_id": map(str, range(items))}),
        pd.DataFrame({"rater_id": map(str, range(len(group))), "side": group}),
        pd.DataFrame({"item": item, "rater": rater, "label": 1.0 * (rng.random(len(item)) < expit(level))}),
        segments=(),
        descriptors=("side",),
    )


def slow_gap(ratings, inside):
    others = ratings[~inside].groupby("item")["label"].mean()
    return (ratings["label"] - ratings["item"].map(others))[inside].mean()


def test_the_gap_and_its_variance_against_loops(monkeypatch):
    data = simulated(0, items=25, sizes=(8, 5, 3), each=5)
    ratings = data.ratings
    inside = data.raters["side"].to_numpy()[ratings["rater"]] == "B"
    shared = ratings[ratings["item"].isin(ratings["item"][inside]) & ratings["item"].isin(ratings["item"][~inside])]

    def variance(rows, unit):
        units = unit[rows.index].unique()
        left_out = [slow_gap(ratings[unit != one], inside[unit != one]) for one in units]
        return np.var(left_out) * (len(units) - 1)

    sides = shared[inside[shared.index]], shared[~inside[shared.index]]
    raters, single = (
        sum(variance(side, unit) for side in sides) for unit in (ratings["rater"], ratings.index.to_series())
    )
    monkeypatch.setattr(two_way, "stdtrit", lambda *_: 1)  # so that the margin is the standard error
    row = gap_table(data, {"side": data.groups("side")}, 0).set_index("group").loc["B"]
    assert (row["rate"], row["gap"]) == pytest.approx((ratings["label"][inside].mean(), slow_gap(ratings, inside)))
    assert (row["gap_high"] - row["gap"]) ** 2 == pytest.approx(
        variance(shared, ratings["item"]) + max(raters - single, 0), rel=0.01
    )


def test_a_share_against_two_way_clustered_errors():
    ratings = simulated(1).ratings
    fit = OLS(ratings["label"], np.ones(len(ratings))).fit(
        cov_type="cluster", cov_kwds={"groups": ratings[["item", "rater"]].to_numpy()}
    )
    assert two_way.share(ratings, "label")[1:3] == pytest.approx(fit.conf_int().iloc[0].tolist(), abs=0.003)


def test_nothing_is_found_where_there_is_nothing():
    audits = [Audit(evidence_of(simulated(seed)), permutations=100) for seed in range(60)]
    gaps, cohesion = (pd.concat(getattr(audit, name) for audit in audits) for name in ("gaps", "cohesion"))
    assert 0.91 <= ((gaps["gap_low"] <= 0) & (gaps["gap_high"] >= 0)).mean() <= 0.99
    assert ((cohesion["gai_low"] <= 1) & (cohesion["gai_high"] >= 1)).mean() >= 0.91
    pages = [" ".join(findings(audit)) for audit in audits]
    assert (
        sum("No difference between groups was found" in page and "No group was found" in page for page in pages) >= 55
    )


def test_a_planted_gap_is_found_with_one_correction_for_the_page():
    audit = Audit(evidence_of(simulated(0, effect=1.2)), permutations=20)
    assert audit.gaps.query("finding and gap > 0")["group"].tolist() == ["B"]
    assert re.search(r"Groups differ by side.*B \+\d", next(findings(audit)))
    tests = pd.concat([audit.gaps, audit.cohesion])
    np.testing.assert_allclose(tests["p_value"], multipletests(tests["p_uncorrected"], method="fdr_bh")[1])


def test_being_shown_worse_items_makes_no_gap():
    data = simulated(2, each=20)
    harsh = data.ratings.groupby("item")["label"].transform("mean") > 0.4
    data = data.keep_ratings(harsh | (data.raters["side"].to_numpy()[data.ratings["rater"]] != "B"))
    gaps = Audit(evidence_of(data), permutations=100).gaps.set_index("group")
    assert gaps["rate"]["B"] > gaps["rate"]["A"] + 0.15
    assert not gaps["finding"].any()


def test_groups_that_differ_on_single_items_have_no_gap_on_average():
    def page(seed):
        data, rng = simulated(seed, items=30, sizes=(30, 20, 10), each=60), np.random.default_rng(seed)
        side = pd.factorize(data.raters["side"])[0][data.ratings["rater"]]
        label = rng.random(len(side)) < rng.random((30, 3))[data.ratings["item"], side]
        return Audit(evidence_of(replace(data, ratings=data.ratings.assign(label=1.0 * label))), permutations=100)

    assert sum(page(seed).gaps["finding"].any() for seed in range(30)) <= 4


def test_a_handful_of_raters_is_never_a_finding():
    for sizes in ((60, 4, 0), (4, 60, 0)):
        audit = Audit(evidence_of(simulated(0, effect=4, sizes=sizes)), permutations=100)
        assert audit.gaps["p_value"].min() < 0.05
        assert next(findings(audit)).startswith("Differences between groups were not tested: no group has 5 raters")


def test_kappa_is_undefined_for_a_judge_who_never_varies():
    assert np.isnan(kappa.cohen_kappa(np.array([7, 0, 5, 0]))[:3]).all()


def audit_of(folder, file, *settings):
    labels = ["dataset.positive=[toxic]", "dataset.negative=[ok]"]
    command("audit", "dataset=table", f"dataset.ratings_file={file}", *labels, *settings, f"output_dir={folder}")
    tables = {name: pd.read_csv(folder / f"{name}.csv") for name in ("gaps", "reliability", "groups", "agreement")}
    return tables, html.unescape((folder / "report.html").read_text())


@pytest.mark.parametrize("name", ["blanks", "blanks_from_r"])
def test_blanks_are_no_disagreement(name):
    found = run_audit(load_dataset(ratings_file=CASES / f"{name}.csv", descriptors="region"))
    assert found.reliability.iloc[0].tolist() == ["all", 12, 6, 62, 1, 1, 1, 1]
    assert found.groups["alpha"].tolist() == [1, 1]


def test_an_audit_needs_neither_texts_nor_descriptors(tmp_path):
    clean, _ = audit_of(tmp_path, CASES / "clean.csv", "dataset.descriptors=[region]")
    assert list(clean["gaps"]) == "descriptor group raters ratings rate gap gap_low gap_high p_value".split()  # noqa: SIM905
    for name, table in audit_of(tmp_path, CASES / "no_texts.csv", "dataset.descriptors=[region]")[0].items():
        pd.testing.assert_frame_equal(table, clean[name])
    plain, page = audit_of(tmp_path, CASES / "no_descriptors.csv")
    pd.testing.assert_frame_equal(plain["reliability"], clean["reliability"])
    assert plain["gaps"].empty
    assert "Krippendorff's alpha among all raters is" in page
    assert len(pd.read_csv(tmp_path / "tables/rater_pairs.csv")) == 15


def test_reliability_against_krippendorff_and_statsmodels(tmp_path):
    ratings = simulated(3, items=80).ratings.rename(columns={"item": "item_id", "rater": "rater_id"})
    ratings["code"] = (
        ratings["label"].mask(ratings.index % 9 == 0, 2).mask(ratings.index % 11 + ratings["item_id"] % 2 == 0)
    )
    ratings["part"] = np.where(ratings["item_id"] % 2, "full", "gappy")
    ratings.assign(label=ratings["code"].map({0: "ok", 1: "toxic", 2: "unsure"})).to_csv(tmp_path / "r.csv")
    found = audit_of(tmp_path, tmp_path / "r.csv", "dataset.abstain=[unsure]", "dataset.subset=part")[0]["reliability"]
    assert found["subset"].tolist() == ["all", "full", "gappy"]
    for row in found.itertuples():
        own = ratings if row.subset == "all" else ratings[ratings["part"] == row.subset]
        grid = own.pivot(index="rater_id", columns="item_id", values="code")
        assert row.alpha == pytest.approx(krippendorff.alpha(grid.to_numpy(), level_of_measurement="nominal"))
        assert (row.ratings, row.alpha_low < row.alpha < row.alpha_high) == (own["code"].count(), True)
    full = ratings[ratings["part"] == "full"]
    assert found["fleiss_kappa"][1] == pytest.approx(
        inter_rater.fleiss_kappa(pd.crosstab(full["item_id"], full["code"]))
    )


@pytest.mark.parametrize(("rater", "reason"), [("a", "only one rater"), (None, "no item has more than one rating")])
def test_where_agreement_can_not_be_measured(tmp_path, rater, reason):
    rows = "".join(f"{item},{rater or item},{'toxic' if item % 2 else 'ok'}\n" for item in range(8))
    (tmp_path / "r.csv").write_text("item_id,rater_id,label\n" + rows)
    tables, page = audit_of(tmp_path, tmp_path / "r.csv")
    assert tables["reliability"]["alpha"].isna().all()
    assert re.search(f"Agreement can't be measured, as .*{reason}", page)


def test_verdicts_take_their_id_column_from_item(tmp_path):
    (tmp_path / "v.csv").write_text("post,a,b,c\n1,1,1,0\n2,0,0,0\n3,1,,1\n4,0,1,1\n")
    command("audit", f"verdicts={tmp_path}/v.csv", "item=Post", f"output_dir={tmp_path}")
    expected = krippendorff.alpha(
        pd.read_csv(tmp_path / "v.csv", index_col=0).T.to_numpy(), level_of_measurement="nominal"
    )
    assert pd.read_csv(tmp_path / "reliability.csv")["alpha"][0] == pytest.approx(expected)


def test_the_advice_for_too_many_groups_names_the_descriptor(tmp_path):
    rows = "".join(f"1,{rater},ok,town {rater % 500},{rater % 2}\n" for rater in range(1000))
    (tmp_path / "r.csv").write_text("item_id,rater_id,label,town,side\n" + rows)
    with pytest.raises(InputError, match=r"'town' has 500 of them. Pool its values.*by=\[side\]"):
        audit_of(tmp_path, tmp_path / "r.csv", "dataset.descriptors=[town,side]")


def test_long_names_stay_apart():
    stem = "Identifies with a very long answer option, "
    names = [stem + "first", stem + "second", stem + "x" * 50 + "1", stem + "x" * 50 + "2", "Short"]
    short = short_names(names, 24)
    assert len(set(short)) == len(names)
    assert max(map(len, short)) <= 27


@pytest.mark.parametrize("name", ["华东地区", "\U00016f00"])
def test_a_name_in_any_script_is_drawn_or_left_to_the_browser(tmp_path, name, notices):
    figure, page = new_figure(), Page(tmp_path, "Title")
    title = figure.subplots().set_title(name)
    page.figure(figure, "figure", "Caption")
    left_to_the_browser = "image/svg+xml" in page.write().read_text()
    assert left_to_the_browser == ("No installed font" in notices.text) == (title.get_fontfamily() == ["sans-serif"])
