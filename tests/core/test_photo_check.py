import pytest

from leafwise.names import agree, split_cultivar
from leafwise.photo_check import check


@pytest.mark.parametrize(
    ("name", "other", "expected"),
    [
        ("Acer platanoides 'Globosum'", "Acer platanoides L.", True),
        ("Acer platanoides cv. Globosum", "Acer platanoides 'Crimson King'", True),
        ("Pinus nigra subsp. laricio", "Pinus nigra", True),
        ("Tilia sp.", "Tilia × europaea", True),
        ("Tilia x europaea 'Pallida'", "Tilia europaea", True),
        ("Malus 'Evereste'", "Malus sylvestris", True),
        ("Populus alba × tremula", "Populus", True),
        ("Populus alba × tremula", "Populus alba", False),
        ("Acer platanoides", "Acer pseudoplatanus", False),
        ("Acer", "Aceras anthropophorum", False),
        ("Red oak", "Red maple", False),
        ("Class 1", "Class 1", True),
    ],
)
def test_a_cultivar_agrees_with_its_species_and_a_species_with_its_genus(name, other, expected):
    assert agree(name, other) == agree(other, name) == expected


def test_a_cultivar_is_split_from_any_way_of_writing_it():
    assert split_cultivar("Acer platanoides L. cv. Globosum") == ("Acer platanoides", "Globosum")
    assert split_cultivar('Malus "John\'s Red"') == ("Malus", "John's Red")
    assert split_cultivar("The 'big' one") == ("The 'big' one", "")


def test_a_name_is_contradicted_only_where_the_results_leave_it_no_room():
    maples = [("Acer rubrum", 0.45), ("Acer campestre", 0.45), ("Tilia cordata", 0.09)]
    for name, results, verdict, expected in [
        ("Acer", maples, "uncertain", "agrees"),
        ("Acer rubrum", maples, "uncertain", "cannot_tell"),
        ("Tilia cordata", maples, "uncertain", "cannot_tell"),
        ("Quercus robur", maples, "uncertain", "contradicts"),
        ("Quercus robur", maples[:1], "uncertain", "cannot_tell"),
        ("Quercus robur", maples, "unknown_species", "cannot_tell"),
        ("Quercus robur", [], "no_leaf", "cannot_tell"),
    ]:
        assert check(name, results, verdict, 0.02) == expected, (name, verdict)
