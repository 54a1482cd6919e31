"""Label maps and surfaces of other programs lie where their own libraries put them."""

import gzip
import struct
from pathlib import Path

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image

import SegQualityLib as sq
from Testing.support.inputs import AFFINE, FLIP, assert_holds, image_of, labels, read, write_mesh
from Testing.support.more_formats import (
    NAMES,
    UPRIGHT,
    sphere,
    write_freesurfer,
    write_gifti,
    write_other,
    write_vti,
)

NIBABEL_DATA = Path(nibabel.__file__).parent / "tests" / "data"


def kinds(segmentation):
    return [note.kind for note in segmentation.notes]


@pytest.mark.parametrize("name", ["pair.hdr", "a.vti", "a.mnc"])
def test_an_oriented_label_map_keeps_its_place(tmp_path, name):
    assert_holds(read(write_other(tmp_path / name)), labels())


@pytest.mark.parametrize("name", ["analyze.hdr", "a.gipl", "a.gipl.gz", "a.vtk"])
def test_a_label_map_without_orientation_lies_where_itk_puts_it(tmp_path, name):
    image = sitk.ReadImage(str(write_other(tmp_path / name)))
    lps = np.eye(4)
    lps[:3] = np.c_[
        np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing(), image.GetOrigin()
    ]
    loaded = read(tmp_path / name)
    assert_holds(loaded, labels(), FLIP @ lps)
    assert ("no_orientation" in kinds(loaded)) == (name != "a.vtk")


def test_either_file_of_a_pair_may_be_given_and_both_are_hashed(tmp_path):
    write_other(tmp_path / "pair.hdr")
    assert [f.name for f in read(tmp_path / "pair.img").source.files] == ["pair.hdr", "pair.img"]
    (tmp_path / "pair.img").unlink()
    with pytest.raises(sq.InputError, match=r"pair\.img is missing"):
        read(tmp_path / "pair.hdr")


def test_a_pair_may_have_its_endings_in_capitals(tmp_path):
    write_other(tmp_path / "pair.hdr")
    for ending in ("hdr", "img"):
        (tmp_path / f"pair.{ending}").rename(tmp_path / f"A.{ending.upper()}")
    assert_holds(read(tmp_path / "A.IMG"), labels())


@pytest.mark.parametrize("name", ["tiny.mnc", "small.mnc"])
def test_minc_of_both_versions_lies_where_nibabel_puts_it(name):
    image = nibabel.load(NIBABEL_DATA / name)
    level = float(image.get_fdata().mean())
    assert_holds(
        read(NIBABEL_DATA / name, threshold=level), image.get_fdata() >= level, image.affine
    )


def test_minc_labels_that_were_scaled_into_bytes_come_back_in_every_slab(tmp_path):
    import h5py

    array = np.zeros((70, 6, 5), np.uint8)
    array[2:9, 1:4], array[40:69, :, 2:] = 1, 7  # The first slab lacks the largest label.
    sitk.WriteImage(sitk.GetImageFromArray(array), tmp_path / "a.mnc")
    with h5py.File(tmp_path / "a.mnc", "r+") as file:
        group = file["minc-2.0/image/0"]
        group["image"][...] = np.rint(array * (255 / 7))
        group["image"].attrs["valid_range"] = 0.0, 255.0
        group["image-min"][...], group["image-max"][...] = 0, 7
    assert_holds(read(tmp_path / "a.mnc"), array, nibabel.load(tmp_path / "a.mnc").affine)


def test_the_cells_of_a_vtk_image_are_voxels(tmp_path):
    assert_holds(read(write_vti(tmp_path / "a.vti", labels(), in_cells=True)), labels())


def write_series(path, field, listed=9):
    slices = [path.with_name(f"s{k:02}.raw") for k in range(1, 10)]
    for file, pixels in zip(slices, labels().T, strict=True):
        file.write_bytes(pixels.tobytes())
    start = {
        ".nhdr": "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 13 11 9\nspacings: 1 2 3\n"
        "encoding: raw\ndata file: ",
        ".mhd": "NDims = 3\nDimSize = 13 11 9\nElementSpacing = 1 2 3\nElementType = MET_UCHAR\n"
        "ElementDataFile = ",
    }[path.suffix]
    names = [file.name for file in slices[:listed]] if "LIST" in field else []
    path.write_text("\n".join([start + field, *names, ""]), newline="\n")
    return slices


@pytest.mark.parametrize(
    ("name", "field", "cause"),
    [
        ("a.mhd", "LIST", "names 8 data files, but its size needs 9"),
        ("a.mhd", "LIST 1D", "names 8 data files, but its size needs 99"),
        ("a.mhd", "s%02d.raw 1 8 1", "names 8 data files, but its size needs 9"),
        ("a.mhd", "s%02d.raw 9 1 -1", "whose numbers fall"),
        ("a.nhdr", "LIST", "cut short"),
        ("a.nhdr", "s%02d.raw 1 8 1", "cut short"),
    ],
)
def test_slices_that_have_no_file_are_never_taken_for_empty(tmp_path, name, field, cause):
    write_series(tmp_path / name, field, listed=8)
    with pytest.raises(sq.InputError, match=cause):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "field"),
    [
        *(("a.nhdr", field) for field in ("s%02d.raw 1 9 1", "LIST", "LIST 2")),
        *(("a.mhd", field) for field in ("s%02d.raw 1 9 1", "LIST", "LIST 2D")),
        *(("a.mhd", field) for field in ("s%02d.raw 1 9", "s%02d.raw 1", "s%02d.raw")),
    ],
)
def test_a_header_may_have_a_file_for_each_slice(tmp_path, name, field):
    slices = write_series(tmp_path / name, field)
    loaded = read(tmp_path / name)
    assert_holds(loaded, labels(), np.diag([-1.0, -2, 3, 1]))
    assert list(loaded.source.files[1:]) == slices
    slices[4].write_bytes(bytes(100))
    with pytest.raises(sq.InputError, match="cut short"):
        read(tmp_path / name)


@pytest.mark.parametrize("name", ["a.npy", "a.npz"])
def test_a_numpy_file_is_its_array(tmp_path, name):
    assert_holds(read(write_other(tmp_path / name), spacing=2), labels(), np.diag([2.0, 2, 2, 1]))


def test_the_masks_of_an_npz_file_have_their_names(tmp_path):
    np.savez(tmp_path / "a.npz", liver=labels() == 1, cyst=labels() == 2)
    loaded = read(tmp_path / "a.npz", spacing=1)
    assert [segment.name for segment in loaded.segments] == ["liver", "cyst"]
    assert_holds(loaded, labels(), np.eye(4))
    np.savez(tmp_path / "b.npz", first=labels(), second=labels())
    with pytest.raises(sq.InputError, match="first, second, which are not masks"):
        read(tmp_path / "b.npz", spacing=1)


class Touching:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize(("name", "save"), [("a.npy", np.save), ("a.npz", np.savez)])
def test_nothing_is_unpickled(tmp_path, name, save):
    save(tmp_path / name, np.array([Touching(tmp_path / "ran")]))
    with pytest.raises(sq.InputError, match="pickled"):
        read(tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_a_gif_keeps_the_values_that_its_writer_renumbered(tmp_path):
    pixels = labels()[:, :, 4] * 70
    Image.fromarray(pixels).save(tmp_path / "a.gif", optimize=True)
    rows = sq.compare(pixels, tmp_path / "a.gif").rows
    assert [(row["segment"], row["dice"]) for row in rows] == [("70", 1), ("140", 1)]


def test_a_gif_s_rounded_black_and_white_are_a_mask(tmp_path):
    pixels = np.uint8(labels()[:, :, 4] > 0)
    image = Image.fromarray(pixels)
    image.putpalette([4, 2, 4, 252, 254, 252])
    image.save(tmp_path / "a.gif")
    assert [row["dice"] for row in sq.compare(pixels, tmp_path / "a.gif").rows] == [1]


@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_jpeg_mask_needs_a_threshold_above_its_specks(tmp_path, mode):
    disc = np.hypot(*np.indices((60, 70)) - 30) < 21
    Image.fromarray(disc).convert(mode).save(tmp_path / "a.jpg")
    assert sq.compare(disc, tmp_path / "a.jpg", threshold=128).rows[0]["dice"] == 1
    for threshold in (None, 0.5):
        with pytest.raises(sq.InputError, match=r"lossy.*threshold to half"):
            read(tmp_path / "a.jpg", threshold=threshold)


@pytest.mark.parametrize("seed", range(3))
def test_a_freesurfer_surface_lies_in_its_volume(tmp_path, seed):
    rng = np.random.default_rng(seed)
    affine = np.eye(4)
    affine[:3] = np.c_[np.linalg.qr(rng.normal(size=(3, 3)))[0], rng.uniform(-99, 99, 3)]
    header = nibabel.MGHImage(labels(), affine).header
    vertices, triangles = sphere()
    to_scanner = header.get_vox2ras() @ np.linalg.inv(header.get_vox2ras_tkr())
    expected = nibabel.affines.apply_affine(to_scanner, vertices)
    columns = dict(zip("XYZC", [*header["Mdc"], header["Pxyz_c"]], strict=True))
    meta = {f"VolGeom{a}_{b}": str(columns[a][n]) for a in columns for n, b in enumerate("RAS")}
    for path in (
        write_freesurfer(tmp_path / "lh.smoothwm", vertices, triangles, header),
        write_gifti(
            tmp_path / "a.gii", vertices, triangles, ("unknown", "talairach"), UPRIGHT, meta
        ),
        write_gifti(
            tmp_path / "b.gii", vertices, triangles, ("unknown", "scanner"), to_scanner, meta
        ),
        write_gifti(tmp_path / "c.gii", expected, triangles, ("scanner", "unknown"), UPRIGHT, meta),
        write_gifti(tmp_path / "d.gii.gz", expected, triangles, ("talairach",) * 2, None, meta),
    ):
        np.testing.assert_allclose(read(path).segments[0].shape.vertices, expected, atol=1e-3)


def test_a_freesurfer_surface_that_was_moved_already_is_not_moved_again(tmp_path):
    path = write_other(tmp_path / "lh.white")
    tags = (struct.pack(">3i", 2, real, 20) for real in (0, 1))
    path.write_bytes(path.read_bytes().replace(*tags))
    loaded = read(path)
    assert np.array_equal(loaded.segments[0].shape.vertices, sphere()[0])
    assert (loaded.segments[0].name, loaded.notes) == ("lh.white", ())


def test_a_freesurfer_surface_that_is_cut_in_its_centre_is_refused(tmp_path):
    path = write_other(tmp_path / "lh.white")
    path.write_bytes(path.read_bytes()[:-2])
    with pytest.raises(sq.InputError, match="cut short"):
        read(path)


def test_freesurfer_s_quadrangles_are_named(tmp_path):
    (tmp_path / "lh.orig.nofix").write_bytes(b"\xff\xff\xfd" + bytes(99))
    with pytest.raises(sq.InputError, match="quadrangles"):
        read(tmp_path / "lh.orig.nofix")


def test_a_gifti_file_of_values_is_no_surface():
    with pytest.raises(sq.InputError, match="does not hold one surface"):
        read(NIBABEL_DATA.parents[1] / "gifti" / "tests" / "data" / "rh.shape.curv.gii")


@pytest.mark.parametrize(("unit", "mm"), [("cm", 10), ("m", 1000), ("um", 0.001)])
def test_mesh_units_bring_each_input_to_millimetres(tmp_path, unit, mm):
    vertices, triangles = sphere()
    path = write_mesh(tmp_path / "a.stl", marker="SPACE=RAS")
    scaled = sq.Surface(vertices * np.float64(mm), triangles)
    row = sq.compare(scaled, path, mesh_units=("mm", unit), metrics="overlap").rows[0]
    assert row["dice"] == pytest.approx(1, abs=1e-3)
    np.testing.assert_allclose(
        read(path, mesh_units=unit).segments[0].shape.bounds(), scaled.bounds()
    )
    in_memory = read(sq.Surface(vertices, triangles), mesh_units=(unit, "mm"))
    np.testing.assert_allclose(in_memory.segments[0].shape.bounds(), scaled.bounds())


def test_a_mesh_in_centimetres_is_told_of_mesh_units():
    vertices, triangles = sphere()
    result = sq.compare(sq.Surface(vertices, triangles), sq.Surface(vertices / 10, triangles))
    assert any("centimetres" in note and "mesh_units" in note for note in result.notes)


@pytest.mark.parametrize("name", NAMES.split())
def test_a_cut_file_is_refused_in_silence(tmp_path, name, capfd):
    path = write_other(tmp_path / name)
    capfd.readouterr()
    options = {"spacing": 1, "threshold": 128 if name == "a.jpg" else None}
    assert read(path, **options).segments
    for file in tmp_path.iterdir():
        whole = file.read_bytes()
        for length in np.linspace(1, 0.85 * len(whole), 8).astype(int):
            file.write_bytes(whole[:length])
            with pytest.raises(sq.InputError, match="cut short"):
                read(path, **options)
        file.write_bytes(whole)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "size", "claim"),
    [
        ("pair.hdr", struct.pack("3h", 13, 11, 9), struct.pack("3h", *[9000] * 3)),
        ("analyze.hdr", struct.pack("3h", 13, 11, 9), struct.pack("3h", *[9000] * 3)),
        ("a.gipl", struct.pack(">3h", 13, 11, 9), struct.pack(">3h", *[9000] * 3)),
        ("a.vtk", b"13 11 9", b"9000 9000 9000"),
        ("a.vti", b"0 12 0 10 0 8", b"0 9000 0 9000 0 9000"),
        ("a.npy", b"(13, 11, 9), }       ", b"(9000, 9000, 9000), }"),
        ("a.gif", struct.pack("2H", 88, 104), struct.pack("2H", 65000, 65000)),
        ("a.jpg", struct.pack(">2H", 104, 88), struct.pack(">2H", 65000, 65000)),
        ("a.gii", b'Dim0="96"', b'Dim0="2000000000"'),
        ("a.white", struct.pack(">2i", 50, 96), struct.pack(">2i", 50, 2 * 10**9)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_past_the_limits_is_refused_from_the_header(tmp_path, name, size, claim):
    path = write_other(tmp_path / name)
    path.write_bytes(path.read_bytes().replace(size, claim))
    with pytest.raises(sq.InputError, match="limit is"):
        read(path)


def test_a_minc_file_is_judged_by_its_header(tmp_path):
    import h5py

    with h5py.File(write_other(tmp_path / "a.mnc"), "r+") as file:
        group = file["minc-2.0/image/0"]
        attributes = dict(group.pop("image").attrs)
        group.create_dataset("image", (9000,) * 3, "u1", chunks=True).attrs.update(attributes)
    with pytest.raises(sq.InputError, match="limit is"):
        read(tmp_path / "a.mnc")


def test_a_packed_minc_file_is_read(tmp_path):
    (tmp_path / "a.mnc.gz").write_bytes(gzip.compress((NIBABEL_DATA / "tiny.mnc").read_bytes()))
    image = nibabel.load(NIBABEL_DATA / "tiny.mnc")
    assert_holds(read(tmp_path / "a.mnc.gz", threshold=0.6), image.get_fdata() >= 0.6, image.affine)


@pytest.mark.parametrize(("offset", "planar"), [("0 0 0", True), ("3 4 0", True), ("0 0 7", False)])
def test_a_segmentation_cropped_to_one_slice_of_a_volume_is_a_volume(tmp_path, offset, planar):
    image = image_of(labels()[:, :, 4:5], AFFINE)
    image.SetMetaData("Segment0_ID", "liver")
    image.SetMetaData("Segmentation_ReferenceImageExtentOffset", offset)
    sitk.WriteImage(image, str(tmp_path / "a.seg.nrrd"))
    assert read(tmp_path / "a.seg.nrrd").planar == planar


def test_a_picture_given_as_within_takes_the_reference_s_pixel_size(tmp_path):
    import tifffile

    whole, half = np.ones((20, 20), "u1"), np.zeros((20, 20), "u1")
    half[:, 5:15] = 1
    calibrated = {"imagej": True, "resolution": (2, 2), "metadata": {"unit": "mm"}}
    tifffile.imwrite(tmp_path / "a.tif", whole, **calibrated)
    Image.fromarray(half).save(tmp_path / "within.png")
    row = sq.compare(tmp_path / "a.tif", half, within=tmp_path / "within.png").rows[0]
    assert row["dice"] == pytest.approx(1)
