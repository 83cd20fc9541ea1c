import json
import socket
import subprocess
import sys
from collections import Counter
from dataclasses import asdict

import pytest
import shapely
from shapely.geometry import shape

from leafwise.errors import BusyError, InputError, UnavailableError
from leafwise.settings import Settings
from leafwise.sources.growth_forms import Form, growth_form
from leafwise.sources.inaturalist.client import INaturalist
from leafwise.sources.inaturalist.estimates import estimate
from leafwise.sources.inaturalist.facts import species_facts
from leafwise.sources.inaturalist.photo_search import choose_photos
from leafwise.sources.inaturalist.places import area_of, place_named, place_near, place_of_area
from leafwise.sources.inaturalist.species import (
    Species,
    listed_species,
    local_species,
    monthly_counts,
)
from leafwise.sources.licences import parse_licences
from tests.support.inaturalist import (
    DEAD_LINK,
    DROPPED,
    EMPTY_PAGE,
    FAR_AWAY,
    MUNICH,
    SERVER_ERROR,
    WEB_PAGE,
    Answer,
    Request,
    too_many_requests,
)
from tests.support.leaves import photo
from tests.support.needs import data_folder

HERE = place_near(*MUNICH)
LIME = "Tilia cordata"


def observe(fake, count, name=LIME, **keywords):
    return {fake.observe(name, **keywords)[0] for _ in range(count)}


def chosen(api, fake, count, **keywords):
    species = Species(fake.add_taxon(LIME)["id"], LIME)
    return choose_photos(api, species, HERE, count, **keywords)


def urls(photos):
    return {each.url for each in photos}


def names(species):
    return [each.name for each in species]


def stored(record):
    return type(record)(**json.loads(json.dumps(asdict(record))))


def test_a_gathering_runs_in_steps_with_json_between(fake, api, downloader, pace, tmp_path):
    fake.add_drawn(each=2).add_place("Munich, Bavaria, DE")
    place = stored(place_named(api, "munich"))
    species = list(map(stored, local_species(api, place)))
    photos = [stored(each) for one in species for each in choose_photos(api, one, place)]
    entries = list(downloader.download(photos, tmp_path))
    assert Counter(entry.species for entry in entries) == dict.fromkeys(names(species), 2)
    first = fake.observations[1]["id"]
    assert entries[0].provenance == {
        "credit": "(c) observer1, some rights reserved (CC-BY)",
        "licence": "CC BY",
        "source_url": f"https://www.inaturalist.org/observations/{first}",
        "plant_id": f"inaturalist:{first}",
        "organ": "leaf",
        "date": "2023-05-15",
    }
    assert len(pace.requests) == len(fake.asked("/v"))
    cost = estimate(species, 30, {LIME: 1}, named=3)
    assert cost.photos == 5
    assert cost.requests >= len(pace.requests)
    assert 1e6 * cost.megabytes > fake.api_bytes + sum(pace.sizes)


def test_an_ambiguous_place_lists_the_choices(fake, api):
    first = fake.add_place("Springfield, IL, US")
    second = fake.add_place("Springfield, MA, US")
    fake.add_place("Springfield Park, MA, US")
    with pytest.raises(
        InputError, match=rf"IL, US \({first}\); Springfield, MA, US \({second}\)\."
    ):
        place_named(api, "Springfield")
    assert place_named(api, "springfield, ma").query == {"place_id": str(second)}
    assert place_named(api, str(first)).name == "Springfield, IL, US"
    with pytest.raises(InputError, match=r"knows no place.*It has Springfield, IL, US"):
        place_named(api, "Springfield, DE")


@pytest.mark.parametrize(
    "text", ["Munich, Germany", "munich, deutschland", "Munich, Bayern", "Munich, BY, Germany"]
)
def test_a_place_is_found_by_its_country_or_state_beyond_the_ten_suggestions(fake, api, text):
    fake.page_size = 10
    state = fake.add_place("Bayern, DE", within=[fake.add_place("Germany")])
    for number in range(21):
        fake.add_place(f"Munich Park {number}, Bayern" if number else "Munich, ND, US")
    town = fake.add_place("Munich, BY, DE", within=[state])
    assert place_named(api, text).query == {"place_id": str(town)}
    assert place_named(api, "Munich, USA").name == "Munich, ND, US"


def test_an_area_across_the_180th_meridian_stays_narrow():
    halves = [[[[x, -18], [x + 2, -18], [x + 2, -16], [x, -18]]] for x in (178, -180)]
    area = {"type": "Feature", "geometry": {"type": "MultiPolygon", "coordinates": halves}}
    assert list(map(float, place_of_area("Fiji", area).query.values())) == [-18, 178, -16, -178]
    with pytest.raises(InputError, match="not a GeoJSON shape"):
        place_of_area("Fiji", {"type": "Polygon", "coordinates": []})


@pytest.mark.parametrize("given", [(91, 0), (float("nan"), 0), (0, 0, 0)])
def test_a_point_must_be_on_earth(given):
    with pytest.raises(InputError):
        place_near(*given)


def test_the_commonest_woody_species_come_first_and_planted_ones_count(fake, api):
    fake.page_size = 2
    observe(fake, 6, "Bellis perennis")
    observe(fake, 5, "Sambucus ebulus")
    observe(fake, 4, "Quercus")
    observe(fake, 3, "Platanus × hispanica", captive=True)
    observe(fake, 2)
    observe(fake, 1, "Sambucus nigra")
    observe(fake, 9, "Ficus rubiginosa", at=FAR_AWAY)
    assert names(local_species(api, HERE)) == ["Platanus × hispanica", LIME, "Sambucus nigra"]
    assert names(local_species(api, HERE, taxa=["Bellis"])) == ["Bellis perennis"]


def test_mixed_genera_go_by_species():
    woody = ["Cornus mas", "Hibiscus syriacus", "× Cuprocyparis leylandii", "Yucca brevifolia"]
    herbs = ["Cornus suecica", "Hibiscus trionum", "Poa annua", "only", ""]
    assert Form.HERB not in set(map(growth_form, woody))
    assert set(map(growth_form, herbs)) == {Form.HERB}


def test_trees_come_before_shrubs_and_those_before_climbers_and_house_plants(fake, api):
    ranked = ["Ficus carica", LIME, "Rosa canina", "Hedera helix", "Rubus idaeus", "Ficus elastica"]
    for name, count in zip(ranked, (2, 1, 3, 6, 5, 4), strict=True):
        observe(fake, count, name)
    assert names(local_species(api, HERE)) == ranked
    assert growth_form("Ficus elastica", lat=13) == Form.TREE


def test_a_places_observations_are_counted_by_month(fake, api):
    observe(fake, 18, month=5)
    observe(fake, 1, month=12)
    observe(fake, 2, month=5, at=FAR_AWAY)
    observe(fake, 1, observed_on="2023-00-00")
    [lime] = local_species(api, HERE)
    assert monthly_counts(api, HERE, [lime]) == {lime.taxon_id: {0: 1, 5: 18, 12: 1}}


def test_listed_names_are_resolved_and_the_rest_reported(fake, api):
    fake.add_taxon("Morus", family="Sulidae", kingdom="Animalia")
    fake.add_taxon("Morus alba", names=[("en", "white mulberry")])
    fake.add_taxon("Platanus × hispanica", synonyms=["Platanus acerifolia"])
    planes = ["Platanus x acerifolia", "Platanus × hispanica 'Yarwood'"]
    given = ["White mulberry", *planes, planes[0], "Morus", "Tilia nulla L.", ""]
    found, skipped = listed_species(api, given)
    assert [(each.name, each.asked_as) for each in found] == [
        ("Platanus × hispanica", planes),
        ("Morus alba", ["White mulberry"]),
    ]
    assert [(each.file, each.reason) for each in skipped] == [
        ("Morus", "Morus is no species: its rank is genus."),
        ("Tilia nulla L.", "iNaturalist has no taxon called 'Tilia nulla'."),
    ]
    assert names(listed_species(api, given, most=1)[0]) == ["Platanus × hispanica"]


def test_the_photos_own_licence_counts(fake, api):
    codes = [None, "cc-by-nc", "cc0", "cc-by-sa"]
    _, commercial, zero, alike = fake.observe(LIME, *[photo] * 4, licences=codes, user="observer1")
    photos = chosen(api, fake, 9)
    assert urls(photos) == {zero, alike}
    assert photos[0].credit == "observer1, no rights reserved"
    more = parse_licences("cc-by-nc")
    assert urls(chosen(api, fake, 9, licences=more)) == {commercial, zero, alike}


def test_photos_are_mostly_leaves_with_some_flowers_and_fruit(fake, api):
    for organs in (["flower"], [], ["fruit"], ["leaf"]):
        observe(fake, 25, organs=organs)
    organs = Counter(each.organ for each in chosen(api, fake, 20))
    assert organs == {"leaf": 16, "flower": 2, "fruit": 2}
    assert all("lat" in request.query for request in fake.requests)


def test_leaves_keep_their_share_though_the_near_photos_show_none(fake, api):
    observe(fake, 30)
    observe(fake, 30, organs=["leaf", "flower"])
    observe(fake, 30, organs=["leaf"], at=FAR_AWAY, month=6)
    assert Counter(each.organ for each in chosen(api, fake, 20))["leaf"] == 12


def test_bare_twigs_and_buds_are_left_out_and_winter_comes_last(fake, api):
    summer = observe(fake, 12, month=7, user="observer1")
    summer |= observe(fake, 1, month=1, at=FAR_AWAY) | observe(fake, 1, month=1, organs=["leaf"])
    winter = observe(fake, 2, month=2) | observe(fake, 1, month=7, at=FAR_AWAY)
    for organs in (["no live leaves"], ["leaf buds"], ["flower buds"], ["no live leaves", "fruit"]):
        observe(fake, 1, organs=organs)
    photos = chosen(api, fake, 30)
    assert (urls(photos[:14]), urls(photos[14:])) == (summer, winter)


def test_the_newest_observations_come_first_and_a_winter_of_them_is_passed_over(fake, api):
    fake.page_size = 3
    observe(fake, 3, month=6)
    newest = observe(fake, 3, month=6)
    observe(fake, 40, month=1)
    assert urls(chosen(api, fake, 3)) == newest


def test_near_photos_come_first_and_far_ones_fill_up(fake, api):
    far = observe(fake, 10, at=FAR_AWAY)
    near = observe(fake, 4)
    photos = chosen(api, fake, 6)
    assert urls(photos[:4]) == near
    assert len(urls(photos) & far) == 2


def test_photos_are_spread_over_plants_observers_and_months(fake, api):
    fake.observe(LIME, photo, photo, photo, user="observer1", month=5)
    observe(fake, 10, user="observer1", month=5)
    others = observe(fake, 1, user="observer2", month=5) | observe(
        fake, 1, user="observer1", month=9
    )
    photos = chosen(api, fake, 4)
    assert others < urls(photos)
    assert len({each.plant_id for each in photos}) == 4


def test_doubtful_names_are_left_out_and_unconfirmed_planted_trees_come_last(fake, api):
    observe(fake, 1, quality_grade="needs_id", num_identification_agreements=0)
    observe(fake, 1, captive=True, num_identification_disagreements=1)
    (planted,) = observe(fake, 1, captive=True, num_identification_agreements=0)
    (sure,) = observe(fake, 1, f"{LIME} sibirica", at=FAR_AWAY, month=1)
    assert [each.url for each in chosen(api, fake, 9)] == [sure, planted]


def test_a_second_run_adds_only_what_is_missing(fake, api):
    observe(fake, 9)
    *held, dead = urls(chosen(api, fake, 4))
    more = urls(chosen(api, fake, 5, held=held, avoid=[dead]))
    assert len(more) == 2
    assert more.isdisjoint([*held, dead])
    fake.requests.clear()
    assert (chosen(api, fake, 5, held=[*held, *more]), fake.requests) == ([], [])


def test_paging_goes_by_id_and_past_an_empty_page(fake, api):
    fake.page_size = 3
    observe(fake, 8)
    fake.fail("/v2/observations", EMPTY_PAGE, times=1, after=1)
    ids = [each.id for page in api.observations({}) for each in page]
    assert ids == [each["id"] for each in reversed(fake.observations)]
    asked = [int(request.query.get("id_below", 0)) for request in fake.requests]
    assert asked == [0, ids[2], ids[2], ids[5]]


@pytest.mark.parametrize("answer", [DEAD_LINK, Answer(422), Answer(200, b'{"results": [{}]}')])
def test_v2_sends_only_what_is_read_and_v1_stands_in_for_it(fake, api, answer):
    observe(fake, 5, organs=["leaf"])
    lean, size = list(api.observations({})), fake.api_bytes
    fake.fail("/v2", answer)
    assert list(api.observations({})) == list(api.observations({})) == lean
    assert [each.path[:3] for each in fake.requests] == ["/v2", "/v2", "/v1", "/v1"]
    assert fake.api_bytes > 8 * size


def test_pages_that_stay_empty_end_the_search(fake, api):
    fake.fail("/v2/observations", EMPTY_PAGE)
    assert chosen(api, fake, 5) == []


def test_the_api_is_waited_on(fake, api, pace):
    observe(fake, 1)
    fake.fail("/v", too_many_requests(42), times=1)
    fake.fail("/v", SERVER_ERROR, times=1)
    fake.fail("/v", DROPPED, times=1)
    assert names(local_species(api, HERE)) == [LIME]
    assert (pace.waits, len(pace.requests)) == ([42, 2, 4], 4)


@pytest.mark.parametrize(
    ("answer", "error", "message"),
    [
        (too_many_requests(3600), BusyError, "60 min"),
        (SERVER_ERROR, UnavailableError, "HTTP 503"),
        (WEB_PAGE, UnavailableError, "does not answer as iNaturalist"),
    ],
)
def test_a_lasting_failure_is_named(fake, api, answer, error, message):
    fake.fail("/v", answer)
    with pytest.raises(error, match=message):
        local_species(api, HERE)


@pytest.mark.parametrize(("has_answered", "waited"), [(False, 7), (True, 63)])
def test_an_api_that_cannot_be_reached_is_waited_on_longer_if_it_has_answered(
    pace, has_answered, waited
):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        settings, reached = Settings(inaturalist_url=f"http://{host}/v1"), {host * has_answered}
        with pytest.raises(UnavailableError, match="Check the network"):
            local_species(INaturalist(settings, pace, reached), HERE)
    assert sum(pace.waits) == waited


def test_facts_are_plain_text_with_credit(fake, api):
    common = [("en", "small-leaved lime"), ("de", "Winterlinde"), ("und", "TICO")]
    taxon = fake.add_taxon(LIME, family="Malvaceae", names=common)
    taxon["wikipedia_summary"] += "<script>alert(1)</script>"
    (facts,) = map(stored, species_facts(api, [taxon["id"]]))
    assert facts.family == "Malvaceae"
    assert facts.common_names == {"en": ["small-leaved lime"], "de": ["Winterlinde"]}
    assert facts.description == "Tilia cordata has leaves & roots."
    assert facts.description_credit == "Wikipedia, CC BY-SA"
    assert facts.link == "https://en.wikipedia.org/wiki/Tilia%20cordata"


def test_the_real_replies_are_read(fake, api):
    for path, name in [
        ("observations/species_counts", "species_counts"),
        ("observations", "observations"),
        ("places", "places_autocomplete"),
        ("taxa/70118", "taxa_by_id"),
        ("taxa", "taxa_all_names"),
    ]:
        reply = (data_folder() / f"services/inaturalist/{name}.json").read_bytes()
        fake.fail(f"/v1/{path}", Answer(200, reply))
    fake.fail("/v2", DEAD_LINK)
    place = place_named(api, "Springbok")
    assert (place.name, place.lat) == ("Springbok, Northern Cape", 50)
    assert names(listed_species(api, ["Corvus brachyrynchos"])[0]) == ["Corvus brachyrhynchos"]
    counted = local_species(api, place, taxa=["Corvus brachyrhynchos"])
    assert [each.nearby for each in counted] == [31, 19, 13]
    monarch = Species(48662, "Danaus plexippus")
    assert choose_photos(api, monarch, place) == []
    (found,) = choose_photos(api, monarch, place, licences=["CC BY-NC"])
    assert found.url == "https://static.inaturalist.org/photos/92152429/medium.jpg?1598551272"
    (beetle,) = species_facts(api, [70118])
    assert (beetle.family, beetle.description) == ("Staphylinidae", "")
    assert species_facts(api, [8021])[0].common_names["de"] == ["Amerikanerkrähe"]


def test_the_test_server_sends_every_field_of_the_real_replies(fake):
    def lacking(real, ours):
        if isinstance(real, list) and real and ours:
            return lacking(real[0], ours[0])
        if not (isinstance(real, dict) and ours):
            return (
                []
                if None in (real, ours) or isinstance(real, str) == isinstance(ours, str)
                else [real]
            )
        return [
            k for key in real for k in (lacking(real[key], ours[key]) if key in ours else [key])
        ]

    fake.add_place("Munich, BY, DE")
    fake.observe(LIME)
    for path, name in [
        ("observations", "observations"),
        ("observations/species_counts", "species_counts"),
        ("places/autocomplete", "places_autocomplete"),
    ]:
        real = json.loads((data_folder() / f"services/inaturalist/{name}.json").read_bytes())
        ours = json.loads(fake.answer(Request(f"/v1/{path}", {"q": "Munich"}, {}, 0)).body)
        assert lacking(real, ours) == []


def test_the_package_loads_no_heavy_library():
    modules = "leafwise.sources.url_rows, leafwise.sources.inaturalist.photo_search"
    code = f"import sys, {modules}; print({{'cv2', 'scipy', 'sklearn'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("centre", "inside", "outside"),
    [
        ((60, 10), (60, 10.85), (60.5, 10)),
        ((-17, 179.9), (-17, -179.8), (-17, 0)),
        ((90, 0), (89.9, 120), (89, 0)),
    ],
)
def test_a_circle_is_an_area_anywhere_on_the_globe(centre, inside, outside):
    area = shape(area_of(place_near(*centre, 50)))
    assert [area.covers(shapely.Point(at[::-1])) for at in (inside, outside)] == [True, False]
