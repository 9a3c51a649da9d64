"""Wrong labels left by slipr and by cleanlab, side by side on the same noise."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from common import RESULTS, WORK, XRAYS, Journal, read_set, save, spoil, write_table
from peer import STRENGTHS, peer_clean, peer_features, peer_probabilities
from sklearn.metrics import average_precision_score

import slipr
from slipr.features import FeatureSpec, extract

NOISES = ["0.05", "0.1", "0.2", "0.3", "0.4", "missed"]
HUMAN = ["aggregate", "annotator1", "annotator2", "annotator3", "worst"]
SEEDS = range(100, 110)  # none of these was used in tuning
FEW_SEEDS = SEEDS[:2]  # for what is slow
BINS = np.array([0, 0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.98, 1.001])


def score(truth, given, repaired, doubt):
    wrong, changed = given != truth, repaired != given
    bins = np.digitize(doubt, BINS) - 1
    return {
        "rows": len(truth),
        "given": int(wrong.sum()),
        "left": int((repaired != truth).sum()),
        "changed": int(changed.sum()),
        "spoiled": int((changed & ~wrong).sum()),
        "average_precision": round(average_precision_score(wrong, doubt), 4) if wrong.any() else None,
        "brier": round(float(((doubt - wrong) ** 2).mean()), 5),
        "bins": [np.bincount(bins, each, len(BINS) - 1).round(2).tolist() for each in (None, doubt, wrong)],
    }


def clean(table, given, **options):
    with tempfile.TemporaryDirectory() as folder:
        return slipr.clean(write_table(table, given, Path(folder) / "labels.csv"), quiet=True, **options)


def by_slipr(table, kind, seed):
    truth, given = (np.asarray(labels).astype(str) for labels in (table["label"], spoil(table, kind, seed)))
    result = clean(table, given)
    found = result.table
    rarest = truth == pd.Series(truth).value_counts().index[-1]
    lost = (found["label"] != given) | ~found["selected"]
    return score(truth, given, found["label"].to_numpy(), found["error_probability"].to_numpy()) | {
        "review": int((found["status"] == "review").sum()),
        "rarest": int(rarest.sum()),
        "rarest_lost": int(lost[rarest].sum()),
        "features": result.summary["settings"]["features"],
    }


def by_cleanlab(features, table, kind, seed, strength):
    truth, classes = pd.factorize(table["label"], sort=True)
    given = classes.get_indexer(spoil(table, kind, seed))
    return score(truth, given, *peer_clean(features(), given, strength))


def cached_peer_features(name, table):
    file = WORK / f"peer-{name}.npy"
    if not file.exists():
        np.save(file, peer_features(table["path"].tolist()))
    return np.load(file)


def compare(name, table, kinds, seeds):
    """One row for each noise, seed and tool. cleanlab runs at every strength."""
    ours, theirs, rows = Journal("accuracy-slipr"), Journal("accuracy-cleanlab"), []
    peer = cache(lambda: cached_peer_features(name, table))

    @cache
    def own():
        return extract(
            [Path(path) for path in table["path"]], FeatureSpec.from_json(rows[0]["features"])
        ).vectors

    for kind in kinds:
        for seed in seeds[:1] if kind == "0" or kind in table else seeds:
            cell, key = {"set": name, "noise": kind, "seed": seed}, f"{name} {kind} {seed}"
            rows.append(cell | {"tool": "slipr"} | ours.get(key, by_slipr, table, kind, seed))
            tools = {"cleanlab": peer} | ({"cleanlab on slipr's features": own} if seed in FEW_SEEDS else {})
            for tool, features in tools.items():
                for strength in STRENGTHS if features is peer else STRENGTHS[1:]:
                    found = theirs.get(
                        f"{key} {tool} {strength}", by_cleanlab, features, table, kind, seed, strength
                    )
                    rows.append(cell | {"tool": tool, "strength": strength} | found)
    return with_best_strength(pd.DataFrame(rows))


def with_best_strength(rows):
    """cleanlab keeps the strength that does best on this set, judged with the true labels."""
    noisy = rows[rows["noise"] != "0"]
    left = noisy.groupby(["tool", "strength", "noise"])["left"].mean()
    best = np.log1p(left).groupby(["tool", "strength"]).mean().groupby("tool").idxmin()
    return rows[(rows["tool"] == "slipr") | pd.MultiIndex.from_frame(rows[["tool", "strength"]]).isin(best)]


def harm(tables):
    """slipr alone, where there is little or nothing to gain."""
    films = tables["pneumonia"]
    bacterial, viral = (films[films["label"].str.startswith(word)] for word in ("Bacterial", "Viral"))
    cases = [(name, tables[name], "shuffled", seed) for name in XRAYS for seed in SEEDS[:5]]
    both = pd.concat([bacterial, viral])
    cases.append(("bacterial and viral", both, "0", SEEDS[0]))
    cases += [("bacterial and viral", both, kind, seed) for kind in NOISES for seed in SEEDS]
    for seed in SEEDS:
        minority = pd.concat([bacterial, viral.sample(len(bacterial) // 19, random_state=seed)])
        cases.append(("5% viral", minority, "0", seed))
        few = both.sample(200, random_state=seed)
        cases += [("200 bacterial and viral", few, kind, seed) for kind in ("0", "0.1", "0.2")]
        for name in ("tawsifur", "adult"):
            cases += [
                (f"50 of {name}", tables[name].sample(50, random_state=seed), k, seed) for k in ("0", "0.2")
            ]
    journal = Journal("accuracy-slipr")
    return pd.DataFrame(
        {"set": name, "noise": kind, "seed": seed, "tool": "slipr"}
        | journal.get(f"{name} {kind} {seed}", by_slipr, table, kind, seed)
        for name, table, kind, seed in cases
    )


def readers(table):
    """One consensus from three annotators: slipr against CROWDLAB, at its best strength."""
    from cleanlab.multiannotator import get_label_quality_multiannotator, get_majority_vote_label

    names = ["annotator1", "annotator2", "annotator3"]
    with tempfile.TemporaryDirectory() as folder:
        table[["path", *names]].to_csv(Path(folder) / "votes.csv", index=False)
        result = slipr.clean(Path(folder) / "votes.csv", annotator_column=names, quiet=True)
    truth, classes = pd.factorize(table["label"], sort=True)
    votes = pd.DataFrame({name: classes.get_indexer(table[name]) for name in names})
    np.random.seed(0)  # CROWDLAB breaks ties with the global generator
    majority, crowdlab = get_majority_vote_label(votes), []
    for strength in STRENGTHS[1:]:
        belief = peer_probabilities(cached_peer_features("cifar10n", table), majority, strength)
        found = get_label_quality_multiannotator(votes, belief, verbose=False)["label_quality"]
        crowdlab.append(int((found["consensus_label"] != truth).sum()))
    estimates = result.summary["questions"][0]["readers"]
    return {
        "aggregate": int((table["aggregate"] != table["label"]).sum()),
        "slipr": int((result.table["label"] != table["label"]).sum()),
        "crowdlab": min(crowdlab),
        "readers": [each | {"true": (table[each["name"]] != table["label"]).mean()} for each in estimates],
    }


def run(sets):
    folders = sorted(file.parent for root in (sets, WORK / "sets") for file in root.glob("*/labels.csv"))
    tables = {folder.name: read_set(folder) for folder in folders}
    parts = []
    for name, table in tables.items():
        human = [column for column in HUMAN if column in table]
        parts.append(compare(name, table, ["0", *(human or NOISES)], SEEDS if name in XRAYS else FEW_SEEDS))
    if set(XRAYS) <= tables.keys():
        parts.append(harm(tables))
    rows = pd.concat(parts, ignore_index=True)
    rows.drop(columns=["bins", "features"]).convert_dtypes().to_csv(RESULTS / "accuracy.csv", index=False)
    noisy = rows[rows["set"].isin(tables) & ~rows["noise"].isin(["0", "shuffled"])]
    kinds = np.where(noisy["noise"].isin(HUMAN), "human", "injected")
    bins = noisy.groupby(["tool", kinds])["bins"].apply(
        lambda cells: np.sum(list(cells), 0).round(1).tolist()
    )
    save("reliability", [{"tool": tool, "noise": kind, "bins": sums} for (tool, kind), sums in bins.items()])
    if "cifar10n" in tables:
        save("readers", Journal("accuracy-slipr").get("readers", readers, tables["cifar10n"]))
