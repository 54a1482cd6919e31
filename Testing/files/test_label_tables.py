"""The names that TotalSegmentator and MITK store in their headers."""

import json

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk

import SegQualityLib as sq
from Testing.support.inputs import AFFINE, assert_holds, image_of, labels, named, read

NAMES = {1: "spleen", 2: "Großhirn", 3: "liver"}


def with_table(array, names=NAMES):
    rows = "".join(
        f'<Label Key="{value}" Red="1" Green="0.5" Blue="0"><![CDATA[{name}]]></Label>'
        for value, name in names.items()
    )
    text = f"<CaretExtension><VolumeInformation><LabelTable>{rows}</LabelTable>"
    image = nibabel.Nifti1Image(array, AFFINE)
    content = f"{text}</VolumeInformation></CaretExtension>".encode()
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension(0, content))
    return image


def write_mitk(path, layers, groups, old=False):
    image = sitk.Compose(list(map(image_of, layers))) if len(layers) > 1 else image_of(layers[0])
    listed = [[{"value": v, "name": name} for v, name in group.items()] for group in groups]
    if not old:
        text = json.dumps([{"labels": group} if group else None for group in listed])
        image.SetMetaData("org.mitk.multilabel.segmentation.labelgroups", text)
    for layer, group in enumerate(listed if old else ()):
        for index, label in enumerate([{"value": 0, "name": "Exterior"}, *group]):
            text = "".join(
                f'<property key="{key}"><{tag} value="{label[key]}"/></property>'
                for key, tag in (("name", "string"), ("value", "unsigned"))
            )
            image.SetMetaData(f"org.mitk.label_{layer:03}_{index:05}", f"<Label>{text}</Label>")
    sitk.WriteImage(image, str(path))
    return path


def scores(*inputs, **options):
    return [(row["segment"], row["dice"]) for row in sq.compare(*inputs, **options).rows]


def test_a_nifti_extension_names_the_labels_that_occur(tmp_path):
    with_table(labels()).to_filename(tmp_path / "a.nii.gz")
    for given in (tmp_path / "a.nii.gz", with_table(labels())):
        loaded = read(given)
        assert_holds(loaded, labels())
        assert [(s.name, s.color) for s in loaded.segments] == [
            (NAMES[value], (1, 0.5, 0)) for value in (1, 2)
        ]
        assert scores(given, named(["spleen", "liver"]))[:2] == [("spleen", 1), ("Großhirn", 0)]


def test_the_user_s_names_come_before_a_header_s():
    rows = scores(with_table(labels()), image_of(labels()), label_names={1: "a", 2: "b"})
    assert [(name, round(dice, 3)) for name, dice in rows] == [("a", 1), ("b", 1)]


def test_a_mask_in_a_folder_has_its_file_s_name_whatever_table_it_kept(tmp_path):
    with_table(np.uint8(labels() == 2)).to_filename(tmp_path / "liver.nii.gz")
    assert [segment.name for segment in read(tmp_path).segments] == ["liver"]


@pytest.mark.parametrize("old", [False, True])
def test_mitk_labels_pair_by_name_across_groups(tmp_path, old):
    first = write_mitk(tmp_path / "a.nrrd", [labels()], [{1: "liver", 2: "cyst"}], old)
    layers = [np.uint8(labels() == 2), np.uint8(labels() == 1) * 5]
    second = write_mitk(tmp_path / "b.nrrd", layers, [{1: "cyst"}, {5: "liver"}], old)
    assert scores(first, second) == [("liver", 1), ("cyst", 1)]


def test_a_mitk_group_may_have_no_labels(tmp_path):
    empty = np.zeros_like(labels())
    drawn = write_mitk(tmp_path / "a.nrrd", [empty, labels()], [{}, {1: "liver", 2: "cyst"}])
    assert_holds(read(drawn), labels())
    blank = write_mitk(tmp_path / "b.nrrd", [empty], [{}])
    assert scores(drawn, blank) == [("liver", 0), ("cyst", 0)]


def test_mitk_s_automatic_names_are_plain_labels(tmp_path):
    path = write_mitk(tmp_path / "a.nrrd", [labels()], [{1: "Label 1", 2: "Label 2"}])
    assert scores(path, image_of(labels())) == [("1", 1), ("2", 1)]


def test_against_plain_labels_or_the_same_table_they_pair_by_value():
    first, second = (np.where(labels() == value, labels(), 0) for value in (1, 2))
    assert scores(with_table(labels()), nibabel.Nifti1Image(second, AFFINE)) == [
        ("spleen", 0),
        ("Großhirn", 1),
    ]
    assert scores(with_table(first), with_table(second)) == [("spleen", 0), ("Großhirn", 0)]
