"""One solid gives one answer in every form in which a TIFF, a PNG or a BMP can store it."""

import struct

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from pytest import approx

import SegQualityLib as sq
from Testing.support.inputs import FLIP, assert_holds, read
from Testing.support.picture_files import write_bmp, write_png


def solid(rng, values, dimensions=2):
    """A box of each value, at random in an image of odd sizes, with a background round them."""
    array = np.zeros(rng.integers(33, 48, 3)[:dimensions], np.array(values).dtype)
    for n, value in enumerate(values):
        box = [slice(start, start + rng.integers(3, 9)) for start in rng.integers(1, 20, 3)]
        array[(*box[: dimensions - 1], slice(2 + 9 * n, rng.integers(6, 11) + 9 * n))] = value
    return array


def assert_is(path, array, note=""):
    found = read(path, spacing=1)
    assert [s.value for s in found.segments] == np.unique(array[array != 0]).tolist(), note
    assert_holds(found, *((array.T[..., None], FLIP) if array.ndim == 2 else (array, np.eye(4))))


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


@pytest.mark.parametrize("seed", range(8))
def test_every_form_of_tiff_holds_its_stored_values(tmp_path, seed):
    rng, path = np.random.default_rng(seed), tmp_path / "a.tif"
    for _ in range(30):
        flavour = pick(rng, "plain", "shaped", "ome", "imagej")
        types = ["u1", "u2", "f4"] + ["i1", "i2", "u4", "i4", "f8"] * (flavour != "imagej")
        dtype = np.dtype(pick(rng, *types, *["?", "i8", "u8", "f2"] * (flavour in "plain shaped")))
        most = np.iinfo(dtype).max if dtype.kind in "iu" else 2000
        values = np.array([1, -3 if dtype.kind in "if" else 3, most], dtype)
        array = solid(rng, values, pick(rng, 2, 2, 3))
        form = {
            "compression": pick(rng, None, "lzw", "packbits", "zlib", "zstd", "lzma"),
            "photometric": pick(rng, "minisblack", "miniswhite"),
            "metadata": None if flavour == "plain" else {"axes": "ZYX"[-array.ndim :]},
            **pick(rng, {}, {"tile": (16, 32)}, {"rowsperstrip": 5}),
        }
        if form["compression"] in ("lzw", "zlib") and dtype.char in "BHhif":
            form["predictor"] = pick(rng, True, False)
        if dtype == "u1" and flavour != "plain" and rng.random() < 0.5:
            form |= {"photometric": "palette", "colormap": rng.integers(0, 2**16, (3, 256), "u2")}
        reduced = flavour != "imagej" and pick(rng, None, "subifds", "pages")
        file = {"byteorder": pick(rng, "<", ">"), "bigtiff": flavour != "imagej" and seed % 2}
        with tifffile.TiffWriter(
            path, ome=flavour == "ome", imagej=flavour == "imagej", **file
        ) as w:
            w.write(array, subifds=int(reduced == "subifds") or None, **form)
            if reduced:
                w.write(array[..., ::2, ::2], subfiletype=1, **form)
        assert_is(path, array, (flavour, dtype, reduced, file, form))


@pytest.mark.parametrize("seed", range(4))
def test_every_form_of_png_holds_its_stored_values(tmp_path, seed):
    rng = np.random.default_rng(seed)
    for _ in range(40):
        kind = pick(rng, "grey", "palette", "grey and alpha", "rgb", "rgba")
        depth = pick(rng, *{"grey": (1, 2, 4, 8, 16), "palette": (1, 2, 4, 8)}.get(kind, (8, 16)))
        most = 2**depth - 1
        array = solid(rng, [1, min(2, most), most])
        chunks = pick(rng, {}, {"gAMA": struct.pack(">I", 20_000)}, {"sRGB": b"\0"})
        channels = [array] * (3 if kind.startswith("rgb") else 1)
        if kind == "palette":
            colors = rng.integers(1, 256, (most + 1, 3), "u1")
            colors[0] *= pick(rng, 0, 1)
            chunks |= {"PLTE": colors.tobytes()} | pick(rng, {}, {"tRNS": b"\0"})
        elif kind.endswith("a"):
            alpha = pick(rng, np.full_like(array, most), (array > 0) * most, (array > 0) * 99)
            channels = [np.where(alpha, channel, most) for channel in channels] + [alpha]
        elif rng.random() < 0.5:
            chunks["tRNS"] = struct.pack(">H", pick(rng, 0, most)) * len(channels)
        samples = np.dstack(channels).squeeze()
        path = write_png(tmp_path / "a.png", samples, depth, pick(rng, False, True), **chunks)
        assert_is(path, array, (kind, depth, chunks))


@pytest.mark.parametrize("top_down", [False, True])
@pytest.mark.parametrize(
    ("depth", "greys"),
    [(1, (0, 255)), (4, (0, 255)), (8, (0, 255)), (4, range(16)), (8, range(255, -1, -1))],
)
def test_every_form_of_bmp_holds_its_indices(tmp_path, depth, greys, top_down):
    array = solid(np.random.default_rng(depth), [1, len(greys) - 1])
    assert_is(write_bmp(tmp_path / "a.bmp", array, depth, greys, top_down), array)


ARRAY = solid(np.random.default_rng(0), np.array([1, 2, 3], "u1"))
STACK = solid(np.random.default_rng(0), np.array([1, 2, 3], "u1"), 3)
COLORS = np.array([(0, 0, 0), (0, 0, 200), (0, 255, 64), (128, 0, 0)], "u1")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


needs_fax = pytest.mark.skipif(
    tifffile.COMPRESSION.CCITT_T6 not in tifffile.TIFF.DECOMPRESSORS,
    reason="The tifffile for Python 3.10 decodes no fax.",
)


@needs_fax
@pytest.mark.parametrize("compression", ["group3", "group4", "tiff_ccitt", "packbits"])
def test_a_fax_holds_its_bits(path, compression):
    Image.fromarray(ARRAY > 0).save(path, compression=compression)
    assert_is(path, ARRAY > 0)


@pytest.mark.parametrize("bits", [2, 4, 12])
def test_a_tiff_of_packed_bits_holds_its_values(path, bits):
    packed = np.unpackbits(ARRAY.astype(">u2")[..., None].view("u1"), axis=-1)[..., -bits:]
    rows = np.packbits(packed.reshape(len(ARRAY), -1), axis=1)
    tifffile.imwrite(path, rows, metadata=None)
    with tifffile.TiffFile(path, mode="r+b") as file:
        file.pages[0].tags["BitsPerSample"].overwrite(bits)
        file.pages[0].tags["ImageWidth"].overwrite(ARRAY.shape[1])
    assert_is(path, ARRAY)


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257), np.float32(1 / 255)])
@pytest.mark.parametrize("alpha", [None, 0, 255])
@pytest.mark.parametrize("planes", ["contig", "separate"])
def test_colours_have_their_names_at_any_depth_and_in_any_layout(path, scale, alpha, planes):
    colors = COLORS if alpha is None else np.insert(COLORS, 3, alpha, axis=1)
    samples = np.moveaxis(colors[ARRAY] * scale, -1, -1 if planes == "contig" else 0)
    tifffile.imwrite(path, samples, photometric="rgb", planarconfig=planes, metadata=None)
    found = {segment.name: segment.shape.count for segment in read(path).segments}
    assert found == {f"#{COLORS[n].tobytes().hex()}": (n == ARRAY).sum() for n in (1, 2, 3)}


@pytest.mark.parametrize("mode", ["LA", "RGBA", "CMYK", "P", "I", "F"])
def test_pillows_tiffs_hold_their_values(path, mode):
    Image.fromarray(ARRAY).convert(mode).save(path)
    assert_is(path, ARRAY)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_tiff_is_turned_as_its_tag_says(path, orientation):
    tifffile.imwrite(path, ARRAY, extratags=[(274, "H", 1, orientation)])
    shown = Image.fromarray(ARRAY)
    shown.getexif()[274] = orientation
    assert_is(path, np.asarray(ImageOps.exif_transpose(shown)))


def test_slices_written_one_by_one_are_a_stack(path):
    for plane in STACK:
        tifffile.imwrite(path, plane, append=True)
    assert_is(path, STACK)


@pytest.mark.parametrize("shape", [(1, *ARRAY.shape), (*ARRAY.shape, 1), (1, 1, *ARRAY.shape, 1)])
def test_single_axes_are_dropped(path, shape):
    tifffile.imwrite(path, ARRAY.reshape(shape))
    assert_is(path, ARRAY)


@pytest.mark.parametrize("ome", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_a_thumbnail_is_left_out_and_a_second_image_is_refused(path, order, ome):
    with tifffile.TiffWriter(path, ome=ome) as writer:
        for array in (ARRAY, COLORS[ARRAY[::5, ::5]])[::order]:
            writer.write(array, metadata={} if ome else None)
    assert_is(path, ARRAY)
    with tifffile.TiffWriter(path, ome=ome) as writer:
        for array in (ARRAY, ARRAY[:10])[::order]:
            writer.write(array)
    with pytest.raises(sq.InputError, match="2 separate images"):
        read(path)


@pytest.mark.parametrize("flavour", [{"imagej": True}, {"ome": True}, {}])
@pytest.mark.parametrize("axes", ["CYX", "TYX", "ZCYX"])
def test_channels_and_time_points_are_never_slices(path, flavour, axes):
    array = np.broadcast_to(ARRAY, (5, 2, *ARRAY.shape)[-len(axes) :])
    tifffile.imwrite(path, array, metadata={"axes": axes}, **flavour)
    with pytest.raises(sq.InputError, match="2 channels or time points"):
        read(path, spacing=(1, 1, 1))


@pytest.mark.parametrize("slices", [3, 4])
def test_slices_stored_as_planes_of_colour_are_treated_as_their_array(path, slices):
    array = np.stack([np.roll(ARRAY, n, 0) for n in range(slices)])
    tifffile.imwrite(path, array, photometric="rgb", planarconfig="separate")
    with pytest.raises(sq.InputError, match=f"volume of {slices} slices"):
        read(path, spacing=1)
    assert_holds(read(path, spacing=(3, 1, 2)), array, np.diag([3.0, 1, 2, 1]))


def write_calibrated(path, array, micrometres, ome=False, unit="micron"):
    z, y, x = micrometres
    sizes = {"PhysicalSizeZ": z * 1000, "PhysicalSizeZUnit": "nm"}
    sizes |= {"PhysicalSizeY": y, "PhysicalSizeX": x}
    metadata = {"axes": "ZYX"[-array.ndim :]} | (sizes if ome else {"unit": unit, "spacing": z})
    tifffile.imwrite(
        path, array, imagej=not ome, ome=ome, resolution=(1 / x, 1 / y), metadata=metadata
    )
    return path


@pytest.mark.parametrize(("ome", "unit"), [(True, ""), (False, "micron"), (False, "\\u00B5m")])
def test_stated_pixel_sizes_hold_unless_spacing_is_given(path, ome, unit):
    write_calibrated(path, STACK, (2, 0.5, 0.25), ome, unit)
    assert read(path).grid.spacing_mm == approx([0.002, 0.0005, 0.00025])
    overridden = read(path, spacing=2)
    assert overridden.grid.spacing_mm == approx([2, 2, 2])
    assert "spacing was used instead" in overridden.notes[0]


@pytest.mark.parametrize("unit", ["inch", "pixel"])
def test_a_size_for_printing_is_no_pixel_size(path, unit):
    assert read(write_calibrated(path, ARRAY, (1, 0.5, 0.25), unit=unit)).grid.voxel_mm3 == 1


def test_a_picture_is_laid_over_a_reference_of_the_same_field(tmp_path, path):
    write_calibrated(path, ARRAY, (1, 500, 250))
    finer = write_calibrated(tmp_path / "b.tif", ARRAY.repeat(2, 0).repeat(2, 1), (1, 250, 125))
    for inputs, pixel in ((path, ARRAY), 1 / 8), ((ARRAY, path), 1), ((path, finer), 1 / 8):
        result = sq.compare(*inputs)
        assert [row["dice"] for row in result.rows] == approx([1, 1, 1])
        assert result.rows[0]["candidate_area_mm2"] == approx((ARRAY == 1).sum() * pixel)
        assert any("in pixels" in note for note in result.notes) == (pixel == 1)
    with pytest.raises(sq.InputError, match="Set spacing to the size that holds for both"):
        sq.compare(path, write_calibrated(finer, ARRAY, (1, 250, 125)))


def test_a_tiff_with_jpeg_compression_needs_a_threshold_unless_that_is_lossless(path):
    tifffile.imwrite(path, ARRAY, compression="jpeg", compressionargs={"lossless": True})
    assert_is(path, ARRAY)
    for array in (ARRAY, (ARRAY > 0) * np.uint8(255), np.dstack([ARRAY > 0] * 3) * np.uint8(255)):
        tifffile.imwrite(path, array, compression="jpeg")
        with pytest.raises(sq.InputError, match=r"lossy.*threshold"):
            read(path)
    assert_holds(read(path, threshold=128), (ARRAY > 0).T[..., None], FLIP)


@pytest.mark.parametrize("flavour", [{"imagej": True}, {"ome": True}, {}, {"compression": "lzw"}])
def test_a_stack_that_is_cut_short_never_loses_slices_unnoticed(path, flavour):
    plain = not flavour.keys() & {"imagej", "ome"}
    tifffile.imwrite(path, STACK, metadata=None if plain else {"axes": "ZYX"}, **flavour)
    whole = path.read_bytes()
    for share in (0.2, 0.5, 0.8):
        path.write_bytes(whole[: int(share * len(whole))])
        with pytest.raises(sq.InputError, match="cut short"):
            read(path, spacing=1)


@pytest.mark.parametrize(
    ("tag", "value", "named"),
    [("Compression", 34661, "compression JBIG"), ("PhotometricInterpretation", 8, "CIELAB")],
)
def test_a_feature_that_is_not_read_is_named(path, tag, value, named):
    tifffile.imwrite(path, ARRAY)
    with tifffile.TiffFile(path, mode="r+b") as file:
        file.pages[0].tags[tag].overwrite(value)
    with pytest.raises(sq.InputError, match=f"{named}, which is not supported"):
        read(path)


@needs_fax
def test_a_fax_whose_bits_were_inverted_is_refused(path):
    # Asked for WhiteIsZero, Pillow inverts the bits, as ImageMagick does for every fax.
    Image.fromarray(ARRAY > 0).save(path, compression="group4", tiffinfo={262: 0})
    assert tifffile.imread(path).sum() == (ARRAY == 0).sum()
    with pytest.raises(sq.InputError, match="background is in doubt"):
        read(path)


def test_pages_keep_their_order_whatever_their_depth_and_compression(path):
    with tifffile.TiffWriter(path) as writer:
        for n, plane in enumerate(STACK):
            form = {"compression": "zlib" if n % 2 else None, "metadata": None}
            writer.write(plane.astype("u1" if n % 3 else "u2"), **form)
    assert_is(path, STACK)


@pytest.mark.parametrize("colors", [COLORS, np.array([[0, 40, 128, 255]] * 3, "u1").T])
@pytest.mark.parametrize("in_one_file", [False, True])
def test_slices_that_were_each_made_as_small_as_can_be_keep_their_labels(path, colors, in_one_file):
    stack, pages = np.stack([ARRAY, ARRAY * 0, (ARRAY == 3) * ARRAY, (ARRAY > 1) * ARRAY]), []
    for plane in stack:
        used, indices = np.unique(plane, return_inverse=True)
        page = Image.fromarray(indices.reshape(plane.shape).astype("u1"))
        page.putpalette(colors[used].tobytes())
        pages.append(Image.fromarray(plane > 0) if np.isin(colors[used], (0, 255)).all() else page)
    if in_one_file:
        pages[0].save(path, save_all=True, append_images=pages[1:])
    else:
        for n, page in enumerate(pages):
            page.save(path.with_name(f"{n}.png"))
    found = read(path if in_one_file else path.parent, spacing=1)
    counts = sorted(segment.shape.count for segment in found.segments)
    assert counts == sorted(np.bincount(stack.ravel())[1:])


def test_slices_that_tifffile_marked_as_channels_get_their_remedy(path):
    tifffile.imwrite(path, STACK, imagej=True)
    with pytest.raises(sq.InputError, match=r"If they are slices.*ZYX"):
        read(path, spacing=(1, 1, 1))
