"""The app in other languages. test_every_screen.py walks through it in a made-up one."""

import re

import pytest
from playwright.sync_api import expect

from leafwise.index.verdicts import ADVICE, REASONS
from leafwise.study.telling_apart import PHRASES
from leafwise_api.web import assets
from leafwise_db.submissions.contributions import REJECTIONS
from tests.browser.texts import PLACEHOLDER, shown_texts, source_texts
from tests.browser.visitors import Phone
from tests.support import leaves
from tests.support.leaves import NAMES


@pytest.mark.parametrize("language", assets.translations())
def test_a_language_has_every_text_and_no_other_with_the_same_placeholders(language):
    texts, source = assets.translations()[language], source_texts()
    assert texts.keys() ^ source.keys() == set()
    for english, singular in source.items():
        assert not singular or "other" in texts[english], english
        for form in texts[english].values() if singular else [texts[english]]:
            assert sorted(PLACEHOLDER.findall(form)) == sorted(PLACEHOLDER.findall(english)), form


def test_from_the_link_to_an_answer_a_record_and_an_erasure_in_german(visit, site):
    here = {"geolocation": {"latitude": 49.8, "longitude": 9.9}, "permissions": ["geolocation"]}
    phone = visit(Phone, locale="de-AT", **here)
    phone.texts = german = assets.translations()["de"]

    def words(texts):
        return set(re.findall(r"[^\W\d]{2,}", PLACEHOLDER.sub("", str(list(texts))).lower()))

    # The library's own region and credits are called as their admin called them.
    english = words([*german, *REASONS.values()]) - words(
        [*german.values(), "Drawn by CC other one"]
    )

    def sees_only_german(text):
        phone.sees(text)
        assert words(shown_texts(phone.page)) & english == set()

    phone.open()
    sees_only_german("Welche Pflanze ist das?")
    assert phone.page.locator("html").get_attribute("lang") == "de"
    phone.send(leaves.photo("oval", 43))
    phone.leads_with(NAMES["oval"])
    expect(phone.page.locator(".score").first).to_have_text(re.compile(r"\d\s%"))
    sees_only_german("Wahrscheinlichste Arten")
    phone.press("Diesen Baum erfassen")
    sees_only_german("Diesen Eintrag teilen")
    phone.press("Ergebnis")
    phone.record(NAMES["oval"], here=True)
    sees_only_german("Der Baum wurde erfasst.")
    expect(phone.page.locator("time")).to_have_text(re.compile(r"\d\d\.\d\d\.\d{4}"))
    person = phone.api
    assert [each["given_name"] for each in person.items("observations")] == [NAMES["oval"]]

    phone.go("Einstellungen")
    phone.context.set_offline(True)
    phone.field("Sprache").select_option(label="Français")
    phone.is_at("Réglages")
    phone.sees("Hors ligne")
    phone.go("Historique")
    phone.sees("Votre relevé")
    phone.context.set_offline(False)
    phone.page.reload()
    phone.go("Réglages")
    phone.field("Langue").select_option(label="Celle du téléphone")

    phone.press("Alles löschen")
    sees_only_german("1 Bestimmung, 1 erfassten Baum und 0 Beiträge")
    phone.confirm("Endgültig löschen")
    sees_only_german("Alle deine Daten wurden gelöscht.")
    assert person.items("identifications") == person.items("observations") == []

    # Each of the server's codes has words of the app's own.
    said = phone.page.evaluate(
        """async ([app, reasons, advice, traits, rejections]) => {
          const { reasonOf, differenceOf } = await import(`${app}/result/wording.js`);
          const { rejection } = await import(`${app}/share/shared_notices.js`);
          const results = Array(2).fill({ species: { scientific_name: "" } });
          const clear = { reason_code: "clear_match" };
          return [
            ...reasons.map((code) => reasonOf({ reason_code: code })),
            ...advice.map((code) => reasonOf({ ...clear, advice: [code] }) !== reasonOf(clear)),
            ...traits.map((code) => differenceOf({ results, difference: { traits: [{ code }] } })),
            ...rejections.map((code) => rejection({ reason_code: code })),
          ];
        }""",
        [f"/{assets.root()}/app", *map(list, (REASONS, ADVICE, PHRASES, REJECTIONS))],
    )
    codes = [*REASONS, *ADVICE, *PHRASES, *REJECTIONS]
    assert [code for code, text in zip(codes, said, strict=True) if not text] == []
