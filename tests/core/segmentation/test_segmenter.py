from leafwise.segmentation import segment
from tests.support.photos import foliage, lay, paper, photo_of


def test_without_a_guess_a_cluttered_photo_has_empty_masks():
    scene = foliage()
    lay(scene, "oval", 340, (10, 70))
    leaf = segment(photo_of(scene), guess=False)
    assert leaf.cluttered and not leaf.found and leaf.whole.shape == scene.shape[:2]


def test_a_leaf_on_paper_needs_no_guess():
    scene = paper()
    lay(scene)
    leaf = segment(photo_of(scene), guess=False)
    assert leaf.found and (leaf.mask == segment(photo_of(scene)).mask).all()
