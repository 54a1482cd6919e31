"""Where the real segmentations are. They are not part of the repository."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[1]


def data_folder():
    return Path(os.environ.get("SEGQUALITY_DATA", ROOT.parent / "shared" / "data")).resolve()
