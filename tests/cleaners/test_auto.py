import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shapes import blobs, flipped

from slipr import InputError, LabelCleaner
from slipr.cleaners.auto import geometry
from slipr.cleaners.auto.blend import _crowding
from slipr.cleaners.auto.flips import Flips
from slipr.cleaners.auto.smoothers import Smoothers
from slipr.cleaners.base import Problem


def left(features, labels, truth, **extras):
    return (LabelCleaner().fit(features, labels, **extras).labels_ != truth).sum()


@pytest.mark.parametrize(
    ("sizes", "rate"),
    [([25, 25], 0.1), ([400, 400], 0.4), ([900, 80], 0.1), ([60] * 12, 0.3), ([20] * 100, 0.2)],
)
def test_removes_most_uniform_noise(sizes, rate):
    features, truth = blobs(sizes, dimensions=128)
    noisy = flipped(truth, rate)
    assert left(features, noisy, truth) <= 0.15 * (noisy != truth).sum()


@pytest.mark.parametrize("into", [lambda truth: 0, lambda truth: (truth + 1) % 4])
def test_removes_one_sided_and_paired_noise(into):
    features, truth = blobs([200] * 4, distance=6)
    noisy = np.where(np.random.default_rng(1).random(800) < 0.3, into(truth), truth)
    assert left(features, noisy, truth) <= 0.1 * (noisy != truth).sum()


@pytest.mark.parametrize("distance", [0.5, 1, 2, 3, 8])
def test_overlap_is_not_taken_for_noise(distance):
    features, truth = blobs([400, 400], distance)
    assert left(features, truth, truth) <= 8


def test_two_sites_are_seldom_taken_for_the_classes_if_the_finding_shows():
    relabelled = 0
    for seed in range(10):
        random = np.random.default_rng(seed)
        site, features = random.choice([-1, 1], 300), random.normal(size=(300, 24))
        features[:, :8] += 2 * site[:, None]
        truth = (random.logistic(size=300) < 0.8 * site + 0.75 * features[:, -1]).astype(int)
        relabelled += left(features, truth, truth) > 0
    assert relabelled <= 4


@pytest.mark.parametrize(("rows", "wrong"), [(60, 3), (200, 5)])
def test_a_few_plain_mistakes_are_enough(rows, wrong):
    features, truth = blobs([rows // 2] * 2)
    assert left(features, truth ^ (np.arange(rows) < wrong), truth) == 0


@pytest.mark.parametrize(("pair_rate", "uneven"), [(0.01, False), (0.1, True)])
def test_noise_is_uneven_only_if_pairs_hold_a_real_share_of_it(pair_rate, uneven):
    flips = Flips.uniform(4).with_pairs(np.arange(4), np.array([1, 0, 3, 2]))
    assert flips.is_uneven(np.r_[[pair_rate] * 4, 0.2]) == uneven
    assert not Flips.uniform(4).is_uneven(np.array([0.2]))


def test_says_so_when_the_features_know_nothing():
    features, truth = blobs([300, 100])
    shuffled = np.random.default_rng(0).permutation(truth)
    cleaner = LabelCleaner().fit(features, shuffled)
    assert np.array_equal(cleaner.labels_, shuffled)
    assert "cannot tell the classes apart" in cleaner.notes_[0]


def test_a_rare_finding_that_shows_on_only_half_its_films_is_kept_for_review():
    features, truth = blobs([950, 25])
    labels = truth.copy()
    unseen = np.flatnonzero(truth == 0)[:25]
    labels[unseen] = 1
    cleaner = LabelCleaner().fit(features, labels)
    assert np.array_equal(cleaner.labels_, labels)
    assert cleaner.review_[unseen].all() and cleaner.selected_.all()


def test_a_class_of_one_is_left_alone_and_does_not_hinder_the_rest():
    features, truth = blobs([150, 150])
    noisy = flipped(truth, 0.2)
    noisy[0] = 2
    cleaner = LabelCleaner().fit(features, noisy)
    assert cleaner.labels_[0] == 2 and cleaner.review_[0]
    assert (cleaner.labels_ != truth)[1:].sum() <= 3


def test_members_of_a_group_do_not_vouch_for_each_other():
    features, truth = blobs([60, 60], distance=6)
    patients = np.repeat(np.arange(120), 8)
    films = features[patients] + 0.01 * np.random.default_rng(0).normal(size=(960, features.shape[1]))
    noisy = flipped(truth, 0.15)[patients]
    assert left(films, noisy, truth[patients], groups=patients) <= 8
    assert left(films, noisy, truth[patients]) > 80


def test_blank_groups_stand_alone():
    features, truth = blobs([60, 60])
    noisy = flipped(truth, 0.15)
    blank = LabelCleaner().fit(features, noisy, groups=[None, "", " ", np.nan] * 30)
    assert np.array_equal(blank.posterior_, LabelCleaner().fit(features, noisy).posterior_)


def test_error_probabilities_are_calibrated():
    features, truth = blobs([1500] * 3, distance=3.5)
    noisy = flipped(truth, 0.25)
    doubt, wrong = LabelCleaner().fit(features, noisy).error_probability_, noisy != truth
    for low, high in [(0, 0.1), (0.1, 0.5), (0.5, 0.9), (0.9, 1)]:
        rows = (doubt >= low) & (doubt <= high)
        assert wrong[rows].mean() == pytest.approx(doubt[rows].mean(), abs=0.12)


def test_the_users_own_model_joins_the_blend():
    features, truth = blobs([300, 300], distance=1)
    noisy = flipped(truth, 0.2)
    opinion = np.eye(2)[truth] * 0.9 + 0.05
    assert left(features, noisy, truth, probabilities=opinion) <= 0.1 * (noisy != truth).sum()


@pytest.mark.parametrize("opinion", [np.full((9, 2), 0.5), np.full((10, 3), 1 / 3), np.ones((10, 2))])
def test_probabilities_that_do_not_match_are_refused(opinion):
    with pytest.raises(InputError, match="probabilities"):
        LabelCleaner().fit(*blobs([5, 5]), probabilities=opinion)


def test_several_readers_with_gaps_beat_their_majority():
    features, truth = blobs([200] * 3, distance=3)
    votes = np.column_stack([flipped(truth, rate, seed) for seed, rate in enumerate([0.4, 0.3, 0.1])])
    votes[::3, 1] = -1
    majority = np.array([np.bincount(row[row >= 0]).argmax() for row in votes])
    nobody = np.zeros(600, dtype=bool)
    repair = LabelCleaner().solve(Problem(features, majority, 3, np.arange(600), nobody, nobody, votes=votes))
    assert (repair.labels != truth).sum() < 0.4 * (majority != truth).sum()


def test_the_approximations_for_large_sets_repair_as_well(monkeypatch):
    features, truth = blobs([500] * 3, distance=4)
    noisy = flipped(truth, 0.2)
    exact = left(features, noisy, truth)
    monkeypatch.setattr(geometry, "_LANDMARKS", 150)
    monkeypatch.setattr(geometry, "_ANCHORS", 400)
    assert left(features, noisy, truth) <= 1.2 * exact + 3


def test_a_smoothers_score_equals_refitting_without_the_row():
    features, truth = blobs([20, 20], distance=2)
    groups, random = np.arange(40), np.random.default_rng(0)
    shape = geometry.build_geometry(features, groups, random)
    scores = next(Smoothers(shape, groups, np.ones(40), 2)(np.eye(2, dtype="f")[truth].T[:, None]))
    design = np.column_stack([shape.kernel, np.ones(40)])
    penalty = np.diag([0.3] * shape.kernel.shape[1] + [0])
    for row in (0, 17):
        others = design[groups != row]
        slopes = np.linalg.solve(others.T @ others + penalty, others.T @ truth[groups != row])
        assert scores[1, 0, row] + truth.mean() == pytest.approx(design[row] @ slopes, abs=1e-3)


@given(st.integers(2, 6), st.integers(0, 99))
def test_gradients_match_finite_differences(classes, seed):
    random = np.random.default_rng(seed)
    flips = Flips.uniform(classes).with_pairs(np.array([0]), np.array([1]))
    rates, cost, step = 0.2 * random.random(2), random.normal(size=(classes, classes)), 1e-6
    change = [(cost * (flips.matrix(rates + step * axis) - flips.matrix(rates))).sum() for axis in np.eye(2)]
    assert flips.gradient(cost) == pytest.approx(np.array(change) / step, abs=1e-5)
    assert np.allclose(flips.matrix(rates).sum(1), 1)

    belief, gaps = random.dirichlet(np.ones(classes), 9).T, 1 - np.eye(classes)
    direction, (value, gradient) = random.normal(size=belief.shape), _crowding(belief, gaps)
    slope = (_crowding(belief + step * direction, gaps)[0] - value) / step
    assert (gradient * direction).sum() == pytest.approx(slope, abs=1e-4)
