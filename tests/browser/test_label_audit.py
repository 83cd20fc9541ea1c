from tests.support import leaves
from tests.support.leaves import NAMES


def test_suspects_are_kept_relabelled_and_removed_by_keyboard(admin, site):
    site.admin.create_region("audited")
    planted = {f"{NAMES['oval']}/planted.jpg": leaves.photo("star", 20)}
    contents = leaves.files(("oval", "star", "palmate"), range(10, 16)) | planted
    leaf_set = site.admin.import_set(contents, "audited", region="audited")["leaf_set"]
    [suspect] = site.admin.items("suspects", region="audited")
    path = f"specimens/{suspect['specimen']['id']}"
    admin.page.goto(f"{site.origin}/admin#/suspects?region=audited")
    admin.sees(f"It looks like {NAMES['star']}")
    admin.sees_picture(NAMES["star"])

    admin.decide("a")
    admin.sees("No suspects")
    admin.press("Undo")
    admin.decide("e")
    admin.page.keyboard.type(f"{NAMES['oval']}\n")
    admin.sees("That is its label already. Nothing was changed.")
    admin.decide("1")
    admin.sees("No suspects")
    assert site.admin.get(path).json()["species"]["scientific_name"] == NAMES["star"]
    admin.decide("u")
    admin.sees("1 of 1 suspect")
    assert site.admin.get(path).json()["species"]["scientific_name"] == NAMES["oval"]

    admin.press("Run the audit")
    admin.sees("1 suspect among 19 photos.")
    admin.decide("r")
    admin.confirm("Remove")
    admin.sees("No suspects")
    admin.decide("u")
    admin.sees("A removed specimen cannot be brought back.")
    site.admin.get(path, expect=404)
    site.admin.delete(f"leaf-sets/{leaf_set}")
    site.admin.delete("regions/audited")
