"""Whole archives: the default method on many vectors, and `slipr clean` on many files.

python benchmarks/scale.py TOOL ROWS CLASSES    one measurement, in a process of its own
"""

import json
import sys
import time

import numpy as np
import pandas as pd
from common import SLIPR, WORK, XRAYS, Journal, hardware, read_set, save, spoil, timed
from PIL import Image, ImageEnhance

import slipr
from slipr import workers
from slipr.experiments import noise

DIMENSIONS, CLASSES, LATENT = 768, 10, 32
FILES = 100_000
CASES = [
    ("slipr", 8000, CLASSES),
    ("exact", 8000, CLASSES),
    ("slipr", 20_000, CLASSES),
    ("slipr", 200_000, CLASSES),
    ("datalab", 200_000, CLASSES),
    ("slipr", 20_000, 300),
]


def make_vectors(rows, classes):
    """At least 60 overlapping clusters in a subspace, dealt to the classes, with 20% of labels flipped."""
    random, clusters = np.random.default_rng(0), max(60, classes)
    centres, mixing = 0.8 * random.normal(size=(clusters, LATENT)), random.normal(size=(LATENT, DIMENSIONS))
    cluster = random.integers(clusters, size=rows)
    vectors = random.standard_normal((rows, DIMENSIONS), dtype=np.float32)
    for part in np.array_split(np.arange(rows), 20):
        vectors[part] += (centres[cluster[part]] + random.normal(size=(len(part), LATENT))) @ mixing / 4
    return vectors, cluster % classes, noise.uniform(cluster % classes, classes, 0.2, random)


def repair(tool, vectors, given):
    if tool == "datalab":
        from cleanlab import Datalab

        lab = Datalab({"label": given}, label_name="label", verbosity=0)
        lab.find_issues(features=vectors, issue_types={"label": {}})
        issues = lab.get_issues("label")
        return np.where(issues["is_label_issue"], issues["predicted_label"], given)
    if tool == "exact":
        from slipr import neighbors
        from slipr.cleaners.auto import geometry

        geometry._LANDMARKS = geometry._ANCHORS = neighbors._EXACT_UP_TO = len(given)
    return slipr.LabelCleaner().fit(vectors, given).labels_


def on_vectors(tool, rows, classes):
    run = timed([sys.executable, __file__, tool, rows, classes])
    name = tool if classes == CLASSES else f"{tool}, {classes} classes"
    return {"tool": name, "rows": rows, "megabytes": run["megabytes"], **json.loads(run["printed"][-1])}


def write_archive(sets):
    """Altered copies of the two-class X-ray sets, with 20% of the labels flipped."""
    folder = WORK / "archive"
    films = pd.concat(read_set(sets / name) for name in XRAYS if name != "pneumonia")
    table = films[["path", "label"]].sample(FILES, replace=True, random_state=0).reset_index(drop=True)

    def write(row):
        random, file = np.random.default_rng(row), folder / f"{row // 1000}" / f"{row}.jpg"
        if not file.exists():
            left, top, right, bottom = random.uniform(0, 7, 4)
            image = Image.open(table["path"][row]).resize(
                (224, 224), box=(left, top, 224 - right, 224 - bottom)
            )
            file.parent.mkdir(parents=True, exist_ok=True)
            ImageEnhance.Contrast(image).enhance(random.uniform(0.85, 1.15)).save(file, quality=85)
        return file.relative_to(folder)

    table["path"] = list(workers.in_threads(write, range(FILES)))
    table.assign(label=spoil(table, "0.2", seed=100)).to_csv(folder / "labels.csv", index=False)
    return folder / "labels.csv", table["label"]


def on_files(sets):
    listing, truth = write_archive(sets)
    command = [*SLIPR, "clean", listing, "--out", WORK / "archive-result", "--quiet"]
    runs = {name: timed(command, WORK / "archive-cache") for name in ("first run", "second run")}
    table = pd.read_csv(WORK / "archive-result" / "labels.csv")
    return {
        "files": FILES,
        "given": int((table["given_label"] != truth).sum()),
        "left": int((table["label"] != truth).sum()),
        "runs": {name: run | {"printed": None} for name, run in runs.items()},
    }


def run(sets):
    journal = Journal("scale")
    vectors = [journal.get(str(case), on_vectors, *case) for case in CASES]
    save("scale", {"hardware": hardware(), "vectors": vectors, "files": journal.get("files", on_files, sets)})


def main(tool, rows, classes):
    vectors, truth, given = make_vectors(int(rows), int(classes))
    started = time.perf_counter()
    repaired = repair(tool, vectors, given)
    seconds = round(time.perf_counter() - started, 1)
    print(
        json.dumps(
            {"seconds": seconds, "given": int((given != truth).sum()), "left": int((repaired != truth).sum())}
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
