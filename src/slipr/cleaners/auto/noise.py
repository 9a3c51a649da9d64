"""Deciding how noisy the labels are: the smallest noise that the data demand.

Flipped labels and overlapping classes both make an image disagree with its label, and the likelihood
alone can hardly tell them apart. The images can: flips leave a gap between the classes in the
neighbour graph, and overlap does not.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from slipr.cleaners.auto.blend import Fit, Sample
from slipr.cleaners.auto.flips import Flips
from slipr.cleaners.auto.smoothers import COARSEST

# What each claim must earn, in nats of log-likelihood.
_SIGNAL_COST = 4.0
_NOISE_COST, _NOISE_COST_PER_ROW = 3.0, 0.001
_ONE_SIDED_COST, _PROPORTIONAL_COST, _PAIR_COST = 1.0, 4.0, 1.5
_SMALL_SET_COST = 300  # over the rows: in a small set, a chance cluster looks like one-sided noise
_OVERLAP_COST = 3.0  # more where no gap backs the claim, and thrice that if it is one-sided
_GAP_CREDIT = 7.0  # how much a clear gap can make up for a poorer fit
# The credit is less where a cluster that is unrelated to the classes could pass for the gap.
_COARSE_CREDIT = 3.0
_HEAVY, _LEAST_CREDIT, _CREDIT_PER_ROW, _CREDIT_PER_NAT = 0.2, 1.5, 0.006, 0.1
_HEAVY_BOTH_WAYS, _HARDLY_A_MAJORITY = 0.7, 0.455

_GAP_PER_ROW, _USUAL_GAP = 0.1, 100.0
_WIDE, _APART, _OVERLAPPING = 0.14, 0.16, 0.28  # in units of `leakage`
_NEARLY_EMPTY, _EMPTY = 1.75, 2.0  # widths of a gap, where `_APART` is 1
_FEW_STRAYS = 0.07
_UNBACKED_SHARE = 0.6  # of the estimated rate is acted on, where no gap backs it
_PRIOR_SAY = 0.3  # of the penalties counts when one kind of noise is weighed against another
_SINKS_TRIED = 2


@dataclass(frozen=True)
class Noise:
    fit: Fit  # with no rates where no noise is proved
    suspected: np.ndarray  # a flip matrix for ranking, with a share of the noise that was not proved
    gaps: np.ndarray  # (classes, classes) the prior that `fit` was made under
    leakage: np.ndarray  # (classes, classes) from 0, for classes far apart, to about 1
    follows_gap: bool = True

    @property
    def found(self) -> bool:
        return len(self.fit.rates) > 0


def estimate_noise(sample: Sample, leakage_under: Callable[[Fit], np.ndarray]) -> Noise | None:
    """None if the images do not predict the labels at all."""
    noise = _estimate(sample, leakage_under)
    if noise is not None and noise.found:
        return noise
    # Under heavy noise the finer predictors fit chance, and blur a gap that the coarsest still show.
    coarse = _estimate(sample.limited_to(COARSEST), leakage_under)
    if coarse is None or not coarse.found or coarse.leakage.min() > _WIDE:
        return noise
    if noise is None:
        return coarse
    loss = sample.weights @ (noise.fit.evidence - coarse.fit.evidence)
    return coarse if loss < _COARSE_CREDIT else noise


def _estimate(sample: Sample, leakage_under: Callable[[Fit], np.ndarray]) -> Noise | None:
    search = _Search(sample)
    if max(sample.gain_over_chance(fit) for fit in (search.plain, search.sharp[0])) < _SIGNAL_COST:
        return None
    leakage = leakage_under(search.sharpest)
    width = ((_OVERLAPPING - leakage) / (_OVERLAPPING - _APART)).clip(0)
    noise = search.choose(width, leakage)
    # A gap that the labels do not follow is not the one between the classes.
    return noise if noise.follows_gap else search.choose(0 * width, leakage)


class _Search:
    def __init__(self, sample: Sample) -> None:
        self._sample, self._rows = sample, sample.weights.sum()
        classes = sample.classes
        self._others = 1 - np.eye(classes)
        self._gaps = self._others * max(min(_USUAL_GAP, self._rows / 2), _GAP_PER_ROW * self._rows)
        self.plain = sample.fit(Flips(classes), np.zeros(0), 0 * self._gaps)
        confusion = sample.by_label(self.plain.belief.argmax(0) == np.arange(classes)[:, None])
        self._mistakes = confusion * self._others  # [predicted, given]

        kinds = {Flips.uniform(classes): 0.0}
        for sink in np.argsort(-self._mistakes.sum(0), kind="stable")[:_SINKS_TRIED]:
            kinds[Flips.into(sink, classes)] = max(_ONE_SIDED_COST, _SMALL_SET_COST / self._rows)
        if classes > 2 and confusion.any():
            kinds[Flips(classes, confusion.sum(0) / confusion.sum())] = _PROPORTIONAL_COST
        self._costs = kinds
        start = np.array([min(self._mistakes.sum() / self._rows, 0.4)])
        # As if every class stood apart: this puts the borders where the images are sparsest.
        self.sharp = [sample.fit(flips, start, self._gaps) for flips in kinds]
        self.sharpest = max(self.sharp, key=lambda fit: fit.objective - kinds[fit.flips])

    def choose(self, width: np.ndarray, leakage: np.ndarray) -> Noise:
        """The best kind of noise, or none, given the gap between each pair: 0 for none, 1 for a clear one."""
        apart = width.clip(max=1)
        sample, gaps = self._sample, self._gaps * apart
        clean = sample.fit(self.plain.flips, self.plain.rates, gaps, start=self.plain)
        all_apart = (apart + np.eye(len(apart)) > 0).all()
        fits = [
            sample.fit(fit.flips, fit.rates, gaps, start=fit if all_apart else self.plain)
            for fit in self.sharp
        ]
        # A rate of its own can only be measured between classes that are apart.
        measurable = self._mistakes * (width > 1.1)
        if len(sources := np.flatnonzero(measurable.any(1))):
            flips = Flips.uniform(sample.classes).with_pairs(sources, measurable.argmax(1)[sources])
            self._costs[flips] = _PAIR_COST * len(sources)
            fits.append(sample.fit(flips, np.full(len(flips.highest), 0.1), gaps, start=self.sharpest))

        def worth(fit: Fit, prior_say: float) -> float:
            unbacked = (1 - _backing(fit, apart)) * _OVERLAP_COST * (3 if fit.flips.scatter is None else 1)
            score = prior_say * fit.objective + (1 - prior_say) * sample.weights @ fit.evidence
            return float(score - self._costs[fit.flips] - unbacked)

        def margin(fit: Fit) -> float:
            # Across an empty gap overlap explains nothing, so even a few stray labels are noise.
            empty = np.clip((_backing(fit, width) - _NEARLY_EMPTY) / (_EMPTY - _NEARLY_EMPTY), 0, 1)
            empty *= fit.rates.max() < _FEW_STRAYS
            cost = (1 - empty) * (_NOISE_COST + _NOISE_COST_PER_ROW * self._rows) - empty * _NOISE_COST
            return float(worth(fit, 1) - clean.objective - cost)

        proved = [fit for fit in fits if margin(fit) > 0 and fit.rates.max() * self._rows > 0.5]
        noisy = max(proved or fits, key=lambda fit: worth(fit, _PRIOR_SAY))
        if not proved:
            return Noise(clean, noisy.flips.matrix(noisy.rates * expit(margin(noisy) / 2)), gaps, leakage)
        gain = sample.weights @ (noisy.evidence - self.plain.evidence)
        follows_gap = bool(gain > self._least_gain(noisy, width)) and not self._is_lopsided(noisy, fits[0])
        if (backing := _backing(noisy, apart)) < 1:
            rates = noisy.rates * (_UNBACKED_SHARE + (1 - _UNBACKED_SHARE) * backing)
            noisy = sample.fit(noisy.flips, rates, gaps, hold=True, start=noisy)
        return Noise(noisy, noisy.matrix, gaps, leakage, follows_gap)

    def _least_gain(self, fit: Fit, width: np.ndarray) -> float:
        """By how many nats the noise must beat overlap. A wide gap takes this below zero."""
        least = _NOISE_COST - _GAP_CREDIT * _backing(fit, width)
        if self._sample.classes > 2 or fit.rates.max() <= _HEAVY:
            return least
        # Few rows show little of an overlap, so a gap may make up for little where much would change.
        signal = self._sample.gain_over_chance(fit)
        return max(least, -max(_LEAST_CREDIT, _CREDIT_PER_ROW * self._rows, _CREDIT_PER_NAT * signal))

    def _is_lopsided(self, fit: Fit, uniform: Fit) -> bool:
        """Heavy and unequal flips are likelier two sources of images that differ in prevalence."""
        if fit.flips.is_one_sided:
            return bool(fit.rates[0] > _HARDLY_A_MAJORITY)
        if self._sample.classes > 2 or len(fit.rates) < 2:
            return False
        gain = self._sample.weights @ (fit.evidence - uniform.evidence)
        unequal = fit.rates.sum() >= _HEAVY_BOTH_WAYS and gain > _GAP_CREDIT
        return bool(unequal or fit.rates.max() > _HARDLY_A_MAJORITY)


def _backing(fit: Fit, apart: np.ndarray) -> float:
    """How far apart the best-separated pair is that this kind of noise mixes."""
    mixed = fit.flips.matrix(fit.flips.highest) * (1 - np.eye(len(apart))) > 0
    return float(apart[mixed].max(initial=0))
