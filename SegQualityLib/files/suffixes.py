"""The endings of the files that can be read, and the module in `formats` that reads each."""

FORMATS = {
    suffix: module
    for module, suffixes in {
        "itk": ".seg.nrrd .seg.nhdr .nrrd .nhdr .mha .mhd",
        "nifti": ".nii.gz .nii",
        "freesurfer": ".mgz .mgh",
        "pictures": ".png .tif .tiff .bmp",
        "meshes": ".stl .ply .obj .vtp .vtk",
        "multiblock": ".seg.vtm .vtm",
        "dicom": ".dcm",
    }.items()
    for suffix in suffixes.split()
}
SUFFIXES = tuple(FORMATS)
"""In lower case; a longer ending comes before the one that it ends in."""


def suffix_of(name: str) -> str | None:
    """The known ending of a file's name, whatever its case."""
    return next((suffix for suffix in SUFFIXES if name.lower().endswith(suffix)), None)


def without_suffix(name: str) -> str:
    """`Case 1.seg.nrrd` and `Case 1.NII.GZ` both give `Case 1`."""
    return name[: len(name) - len(suffix_of(name) or "")]
