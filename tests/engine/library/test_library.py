import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from sonocor.classifiers.model_file import load_model
from sonocor.classifiers.validation import learn
from sonocor.clinic.folders import list_folder
from sonocor.clinic.kinds import LIBRARY
from sonocor.clinic.labels import read_labels
from sonocor.clinic.training import Recipe, train_library
from sonocor.core.errors import SonocorError
from sonocor.core.progress import silent
from sonocor.formats.image import looks_like_image, read_image
from sonocor.library import collection
from sonocor.library.case import Box, LibraryCase
from sonocor.library.collection import Library
from sonocor.library.methods import BRAIN_MODEL, METHODS, REGION, WHOLE, classify_image
from sonocor.reproduce.wavenet import ten_image_test
from support.models_cases import PROVENANCE, lesion, write_lesions
from support.plaque_files import write_dicom


@pytest.fixture(scope="module")
def brain():
    return load_model(BRAIN_MODEL, METHODS)


@pytest.fixture(scope="module")
def slices(data):
    return LIBRARY.examples(read_labels(data / "brain-mri/labels.csv")[::60])


@pytest.fixture
def examples(tmp_path):
    write_lesions(tmp_path)
    return LIBRARY.examples(list_folder(tmp_path))


def test_a_box_is_placed_rightly_on_an_image_that_is_not_square():
    grey = np.zeros((300, 900), np.uint8)
    grey[30:90, 600:780] = 200
    box = Box.around(np.array([[599.5, 29.5], [779.5, 89.5]]), grey.shape)
    assert box.edges(grey.shape) == pytest.approx((600, 30, 780, 90))
    case = LibraryCase.of(grey, box)
    assert np.median(case.view(16, box)) == pytest.approx(200, abs=2)
    assert np.mean(case.view(32, box.scaled(2)) > 100) == pytest.approx(0.25, abs=0.02)
    assert case.cut_out().grey.shape == pytest.approx((60, 180), abs=1)


def test_the_shipped_model_knows_its_slices_at_another_size_with_or_without_a_box(brain, slices):
    for with_box, least in ((True, 0.94), (False, 0.85)):
        right = []
        for example in slices:
            large = np.asarray(Image.fromarray(example.case.grey).resize((512, 512)))
            case = LibraryCase.of(large, example.case.box if with_box else None)
            right.append(classify_image(brain, case).label == example.label)
        assert np.mean(right) >= least


def test_the_brain_model_abstains_on_ultrasound(brain, data):
    folders = ("carotid-images", "breast-us/roi/malignant")
    paths = [path for folder in folders for path in sorted((data / folder).iterdir())[:8]]
    for path in filter(looks_like_image, paths):
        for box in (None, Box(0.5, 0.45, 0.15, 0.15)):
            case = LibraryCase.of(read_image(path).grey(0), box)
            assert classify_image(brain, case).label is None, path.name


@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (128, 128)])
@pytest.mark.parametrize("box", [None, Box(1, 1, 0, 0), Box(0, 0, 1, 1), Box(0.5, 0.5, 0.2, 0.2)])
def test_the_brain_model_abstains_on_blanks_and_noise(brain, shape, box):
    noise = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    for grey in (noise, 0 * noise):
        assert classify_image(brain, LibraryCase.of(grey, box)).label is None


@pytest.mark.parametrize(("labels", "epochs"), [(3, 4), (7, 6)])
def test_ten_images_are_learned_as_fast_as_in_the_paper_and_survive_noise(slices, labels, epochs):
    found = ten_image_test([e.case for e in slices[::5][:10]], labels, np.random.default_rng(0))
    assert found.epochs <= epochs
    assert min(found.replaced, found.added) >= 0.9


def test_without_boxes_the_whole_image_is_learned_and_a_region_is_cut_out(examples):
    model = learn(REGION, examples, PROVENANCE).model
    assert model.method is WHOLE
    wide = np.zeros((96, 192), np.uint8)
    wide[24:72, 120:168] = lesion("bright", np.random.default_rng(9))
    assert classify_image(model, LibraryCase.of(wide)).label is None
    assert classify_image(model, LibraryCase.of(wide, Box(0.75, 0.5, 0.25, 0.5))).label == "bright"


def test_a_library_outlives_its_folder_and_finds_images_of_the_same_class(examples, tmp_path):
    library = Library("Lesions").adding(examples).adding(examples[:3])
    collection.save_library(library)
    shutil.rmtree(tmp_path)
    assert collection.library_names() == {library.id: "Lesions"}
    library = collection.load_library(library.id)
    assert len(library.pictures) == 12
    similar = library.most_similar(LibraryCase(lesion("dark", np.random.default_rng(9))), 4)
    assert [picture.label for picture in similar] == ["dark"] * 4
    assert library.most_similar(examples[0].case, 1)[0].name == examples[0].name
    assert (
        library.most_similar(examples[0].case, 1, examples[0].patient)[0].name != examples[0].name
    )
    with pytest.raises(SonocorError, match="under another patient"):
        library.adding([replace(examples[0], patient="other")])
    collection.delete_library(library.id)
    assert collection.library_names() == {}


def test_a_patient_is_never_guessed_from_a_flat_folder(tmp_path):
    with pytest.raises(SonocorError, match=r"no labels\.csv"):
        list_folder(tmp_path)
    for name in ("cyst/a.png", "cyst/Ann/b.png", "cyst/.hidden.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("L", (8, 8)).save(tmp_path / name)
    (tmp_path / "cyst/notes.txt").write_text("not an image")
    found = {item.name: (item.label, item.patient) for item in list_folder(tmp_path)}
    assert found == {"cyst/a.png": ("cyst", ""), "cyst/Ann/b.png": ("cyst", "ann")}


def test_a_stand_in_id_does_not_say_whose_an_image_is(tmp_path):
    (tmp_path / "dark").mkdir()
    for name, patient_id in (("a", "ANON"), ("b", "P7")):
        write_dicom(tmp_path / "dark" / name, np.zeros((8, 8), np.uint8), PatientID=patient_id)
    assert [item.patient for item in list_folder(tmp_path)] == ["", "p7"]


def test_folders_that_spell_a_class_differently_train_one_class(examples, tmp_path):
    respelt = [replace(examples[0], label=examples[0].label.upper()), *examples[1:]]
    library, recipe = Library("Discs").adding(respelt), Recipe("Discs", "wavenet-whole")
    (card,) = train_library(library, recipe, tmp_path / "model", silent).cards
    assert card.classes == ("bright", "dark")
