import numpy as np
import pandas as pd
import pytest
from shapes import flipped, listed

import slipr
from slipr.experiments import noise


def read(folder):
    table = pd.read_csv(folder / "labels.csv")
    return table[["label"]].assign(path=[folder / path for path in table["path"]])


@pytest.mark.parametrize(("method", "share"), [("auto", 0.2), ("slipr", 0.3)])
def test_misfiled_films_are_put_right(real_sets, tmp_path, method, share):
    films = read(real_sets / "tawsifur")
    truth, classes = pd.factorize(films["label"])
    noisy = flipped(truth, 0.2)
    table = slipr.clean(listed(films.assign(label=classes[noisy]), tmp_path), method=method, quiet=True).table
    assert (table["label"] != films["label"]).sum() <= share * (noisy != truth).sum()


@pytest.mark.parametrize("viral_films", [412, 34])
def test_look_alike_findings_are_not_voted_away(real_sets, tmp_path, viral_films):
    films = read(real_sets / "pneumonia")
    viral = films[films["label"] == "ViralPneumonia"][:viral_films]
    films = pd.concat([viral, films[films["label"] == "BacterialPneumonia"]])
    table = slipr.clean(listed(films, tmp_path), quiet=True).table
    changed = (table["status"] == "corrected").to_numpy()
    assert changed.mean() <= 0.01
    assert np.mean((changed | ~table["selected"])[:viral_films]) <= 0.05


def test_a_gap_that_only_the_smoothest_scores_follow_is_not_acted_on(real_sets, tmp_path):
    # These films form two clusters that cut across the classes. Under this noise the labels agree with
    # the clusters 55 times in 100, and the finer scores predict them clearly better.
    films = read(real_sets / "pneumonia")
    films = pd.concat(films[films["label"] == name] for name in ("BacterialPneumonia", "ViralPneumonia"))
    truth, classes = pd.factorize(films["label"])
    noisy = noise.uniform(truth, 2, 0.3, np.random.default_rng(105))
    table = slipr.clean(listed(films.assign(label=classes[noisy]), tmp_path), quiet=True).table
    assert not (table["status"] == "corrected").any()
