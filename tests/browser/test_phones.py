"""The phones that a school has: old ones, iPhones, and pupils' with a key that only identifies."""

from playwright.sync_api import expect

from tests.browser.visitors import Phone
from tests.support import leaves
from tests.support.leaves import NAMES


def test_a_browser_that_is_too_old_is_told_so_in_its_language(visit, site):
    def without_has(route):
        route.fulfill(
            body=route.fetch().text().replace(":has(", ":lacks("), content_type="text/css"
        )

    phone = visit(Phone, locale="es-MX")
    phone.context.route("**/app/main.js", lambda route: route.abort())
    phone.page.goto(site.origin)
    expect(phone.page.get_by_text("iOS 15.4")).to_be_hidden()
    phone.context.route("**/shell.css", without_has)
    phone.page.reload()
    phone.sees("Este navegador es demasiado antiguo")


def test_an_app_on_an_iphones_home_screen_starts_with_the_key_and_the_history(visit, site):
    """It has a storage of its own, and starts at the address from which it was added."""
    safari, installed = visit(Phone), visit(Phone)
    safari.context.add_init_script("navigator.standalone = false")
    installed.context.add_init_script("navigator.standalone = true")
    safari.open().api.identify(leaves.photo("star", 43))
    safari.go("Settings")
    safari.press("Put Leafwise on the home screen")
    safari.sees("Add to Home Screen")
    start = safari.page.url
    manifest = safari.page.locator("link[rel=manifest]").get_attribute("href")
    assert "start_url" not in site.admin.get(f"/{manifest}").json()
    safari.press("Done")
    safari.is_at("Settings")
    assert safari.key not in safari.page.url

    installed.page.goto(start)
    installed.is_at("Which plant is this?")
    installed.go("History")
    installed.sees(NAMES["star"])
    installed.go("Settings")
    installed.press("Erase everything")
    installed.confirm("Erase")
    installed.sees("All your data has been erased.")
    installed.page.goto(start)
    installed.is_at("Which plant is this?")
    assert installed.api.headers["Leafwise-Client"] not in start, "the erased person stays erased"


def test_with_an_identify_key_the_app_offers_nothing_to_share(visit, site):
    phone, refused = visit(Phone, role="identify"), []
    phone.page.on("response", lambda reply: reply.status == 403 and refused.append(reply.url))
    sharing = phone.page.locator("a[href*=record], a[href*=contribut], a[href*=trees]")
    phone.open().context.set_offline(True)
    phone.send_offline(leaves.photo("oval", 43))
    expect(sharing).to_have_count(0)
    phone.context.set_offline(False)
    phone.leads_with(NAMES["oval"])
    expect(sharing).to_have_count(0)
    phone.page.goto(f"{phone.page.url}/record")
    phone.is_at("Your key only identifies plants")
    phone.open_plant(NAMES["oval"])
    phone.delete()
    phone.sees("Deleted.")
    assert refused == []
