"""`python -m Testing.Benchmarks.accuracy`: the tables of docs/accuracy.md and conventions.md."""

import numpy as np

import SegQualityLib as sq
from SegQualityLib.files import load
from Testing.Benchmarks.inputs import afresh, brain_surfaces, spheres
from Testing.Benchmarks.timing import data_folder
from Testing.metrics.test_overlap import boxes, random_pair
from Testing.support import solids
from Testing.support.real_data import REAL_PAIRS

CELLS = (30, 60, 120, 240, None)


def volume(surface):
    return solids.manifold_of(surface).volume()


def errors(name, pair, column, exact):
    rows = (solids.measured(*pair, metrics="overlap", cells=cells) for cells in CELLS)
    percents = (abs(row[column] / exact - 1) * 100 for row in rows)
    print(
        f"| {name} | " + " | ".join(f"{p:.3f}" if p > 5e-4 else f"{p:.0e}" for p in percents) + " |"
    )


def papers_tables():
    carotid = data_folder() / "carotid_atlas/left_common_carotid-102.stl"
    carotid = load(carotid, "reference", sq.Options()).segments[0].shape
    sphere, brain = spheres()[0], afresh(brain_surfaces(2)[0])
    for name, mesh in ("Sphere", sphere), ("Carotid", carotid), ("Brain", brain):
        errors(name, (mesh, mesh), "reference_volume_mm3", volume(mesh))
    middle, half = brain.bounds().mean(axis=0), np.ptp(brain.bounds(), axis=0).max() * 0.55
    nested = {
        "Sphere in sphere": (sphere, solids.ball(35, (3, 2, 1), 548)),
        "Brain in cube": (solids.box(middle - half, middle + half), brain),
    }
    for name, (outer, inner) in nested.items():
        errors(name, (outer, inner), "false_negative_mm3", volume(outer) - volume(inner))


def against_the_boolean():
    groups = {
        "random pairs": map(random_pair, range(20_000, 22_000)),
        "spheres": [spheres()],
        "brain surfaces": [list(map(afresh, brain_surfaces(label))) for label in (1, 2, 3, 4)],
        "fine boxes": map(boxes, range(20_000, 20_500)),
        "coarse boxes": (boxes(seed, fine=False) for seed in range(20_000, 30_000)),
    }
    for name, pairs in groups.items():
        found = []
        for pair in pairs:
            row = solids.measured(*pair, metrics="overlap")
            found.append(
                (abs(solids.ratios(row) - solids.exact_ratios(*pair)).max(), row["q_error"])
            )
        true, bound = np.transpose(found)
        held = np.sum(true <= bound + 1e-12)
        print(f"| {name} | {np.median(true):.0e} | {true.max():.1e} | {held} of {len(true)} |")


def sampling_bias():
    for name in "ct_many_labels", "ct_head_neck_raters", "glioma":
        paths = [data_folder() / path for path in REAL_PAIRS[name]]
        usual, fine = (sq.compare(*paths, sample_mm=mm).to_pandas() for mm in (None, 0.3))
        columns = ["surface_dice_1mm", "assd_mm", "hd95_mm"]
        change = (usual[columns] - fine[columns])[usual.status == "ok"].mean()
        print(f"| {name} | " + " | ".join(f"{value:+.3f}" for value in change) + " |")


def conventions():
    paths = [data_folder() / path for path in REAL_PAIRS["ct_head_neck_raters"]]
    for name in "surface", "medpy", "monai", "deepmind":
        row = solids.measured(*paths, segments=12, convention=name)
        columns = "hd_mm", "hd95_mm", "assd_mm", "surface_dice_1mm"
        print(f"| `{name}` | " + " | ".join(f"{row[column]:.3f}" for column in columns) + " |")


if __name__ == "__main__":
    for table in papers_tables, against_the_boolean, sampling_bias, conventions:
        print(f"\n{table.__name__}")
        table()
