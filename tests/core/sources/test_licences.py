import pytest

from leafwise.errors import InputError
from leafwise.sources.licences import RESERVED, parse_licences, read_licence, refusal


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("cc0", "CC0"),
        ("CC0_1_0", "CC0 1.0"),
        ("http://creativecommons.org/publicdomain/zero/1.0/legalcode", "CC0 1.0"),
        ("cc-by", "CC BY"),
        ("CC_BY_NC_4_0", "CC BY-NC 4.0"),
        ("ccbyncsa", "CC BY-NC-SA"),
        ("by-nd", "CC BY-ND"),
        ("https://creativecommons.org/licenses/by-sa/3.0/de/", "CC BY-SA 3.0"),
        ("Creative Commons Attribution-NonCommercial-NoDerivatives 4.0", "CC BY-NC-ND 4.0"),
        ("Attribution-ShareAlike", "CC BY-SA"),
        ("(c) observer1, some rights reserved (CC BY-NC)", "CC BY-NC"),
        ("CC BY, non-commercial use only", "CC BY-NC"),
        ("Public Domain", "public domain"),
        ("not in the public domain", RESERVED),
        ("Photo by NC State", RESERVED),
        ("Attribution required, ask first", RESERVED),
        ("Text CC BY; photo All Rights Reserved", RESERVED),
        (" ", ""),
    ],
)
def test_codes_names_and_urls_are_read(text, read):
    assert str(read_licence(text)) == read


def test_a_list_adds_to_the_default_unless_it_chooses_among_it():
    assert parse_licences(None) == ["CC0", "CC BY", "CC BY-SA"]
    assert parse_licences("cc-by-nc") == ["CC0", "CC BY", "CC BY-SA", "CC BY-NC"]
    assert parse_licences("cc-by-nc, cc0") == ["CC0", "CC BY-NC"]


@pytest.mark.parametrize("text", [RESERVED, "cc-by,mine"])
def test_a_list_names_only_open_licences(text):
    with pytest.raises(InputError, match="Choose from: CC0"):
        parse_licences(text)


def test_all_rights_reserved_is_refused_even_if_allowed():
    assert "reserved" in refusal(read_licence(RESERVED), [RESERVED])
