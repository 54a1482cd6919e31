"""The endings of the files that can be read, and the module in `formats` that reads each."""

from pathlib import Path

FORMATS = {
    suffix: module
    for module, suffixes in {
        "itk": ".seg.nrrd .seg.nhdr .nrrd .nhdr .mha .mhd",
        "nifti": ".nii.gz .nii .hdr.gz .hdr",
        "freesurfer": ".mgz .mgh",
        "minc": ".mnc.gz .mnc",
        "unoriented": ".gipl.gz .gipl",
        "vtk_images": ".vti",
        "pictures": ".png .tif .tiff .bmp .gif .jpg .jpeg",
        "numpy_files": ".npy .npz",
        "meshes": ".stl .ply .obj .vtp .vtk",
        "cortex": ".gii.gz .gii .pial .white",
        "multiblock": ".seg.vtm .vtm",
        "dicom": ".dcm",
        "geojson": ".geojson",
        "imagej_rois": ".roi .zip",
    }.items()
    for suffix in suffixes.split()
}
SUFFIXES = tuple(FORMATS)
"""In lower case; a longer ending comes before the one that it ends in."""
UNPLACED = ("pictures", "numpy_files", "geojson", "imagej_rois")
"""The formats that count in pixels, and do not say where those lie."""
WRITTEN = ".seg.nrrd", ".nii", ".nii.gz"
"""The endings under which a segmentation can be saved."""
FREESURFER_TRIANGLES, FREESURFER_QUADRANGLES = b"\xff\xff\xfe", b"\xff\xff\xfd"
"""How its surfaces begin."""


def suffix_of(name: str) -> str | None:
    """The known ending of a file's name, whatever its case."""
    return next((suffix for suffix in SUFFIXES if name.lower().endswith(suffix)), None)


def without_suffix(name: str) -> str:
    """`Case 1.seg.nrrd` and `Case 1.NII.GZ` both give `Case 1`."""
    return name[: len(name) - len(suffix_of(name) or "")]


def format_by_content(path: Path) -> str | None:
    """The usual ending of a format whose files often have another, or none."""
    with path.open("rb") as file:
        start = file.read(1024)
    if start[128:132] == b"DICM":
        return ".dcm"
    if start[:3] in (FREESURFER_TRIANGLES, FREESURFER_QUADRANGLES):  # As in lh.smoothwm.
        return ".white"
    return ".geojson" if path.suffix.lower() == ".json" and b'"Feature' in start else None
