"""People at the two pages. They find things by role and name, as a screen reader does."""

import re

from playwright.sync_api import expect

from tests.support.browser import DESKTOP, PHONE

PATIENCE_MS = 60_000


def upload(content, name="leaf.jpg", media_type="image/jpeg"):
    return {"name": name, "mimeType": media_type, "buffer": content}


class Visitor:
    """`faults` gathers uncaught errors, breaches of the page's policy and alerts."""

    def __init__(self, browser, site, device, origin=None, **options):
        self.site, self.origin, self.faults = site, origin or site.origin, []
        self.texts = {}  # of the language that the pages speak, if that is not English
        quiet = {"service_workers": "block", "reduced_motion": "reduce", "locale": "en-GB"}
        self.context = browser.new_context(**device | quiet | options)
        self.context.set_default_timeout(PATIENCE_MS)
        self.context.on("weberror", lambda event: self.faults.append(str(event.error)))
        self.context.on("console", self._note)
        self.context.on("dialog", lambda alert: (self.faults.append("an alert"), alert.dismiss()))
        self.page = self.context.new_page()

    def _note(self, message):
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)

    def said(self, english):
        """A text in the pages' language, given its English or the beginning of that."""
        begun = (text for key, text in self.texts.items() if key.startswith(english))
        return self.texts.get(english) or next(begun, english)

    @property
    def _top(self):
        """The dialog on top, or else the page."""
        dialogs = self.page.get_by_role("dialog")
        return dialogs.last if dialogs.count() else self.page

    def control(self, name):
        name = self.said(name)
        button, link = (self._top.get_by_role(r, name=name, exact=True) for r in ("button", "link"))
        return button.or_(link).first

    def press(self, name):
        self.control(name).click()

    def field(self, label):
        return self.page.get_by_label(self.said(label), exact=True).last

    def sees(self, text):
        expect(self.page.get_by_text(self.said(text)).filter(visible=True).first).to_be_visible()

    def is_at(self, heading):
        expect(self.page.get_by_role("heading", level=1)).to_have_text(self.said(heading))

    def confirm(self, name):
        """Press a dialog's button, and wait until the dialog has gone."""
        dialog = self.page.get_by_role("dialog").last.element_handle()
        self.press(name)
        dialog.wait_for_element_state("hidden")

    def go(self, section):
        menu = self.page.get_by_role("navigation")
        menu.get_by_role("link", name=self.said(section), exact=True).click()

    def sees_picture(self, name):
        picture = self.page.get_by_role("img", name=name).first
        picture.scroll_into_view_if_needed()
        expect(picture).not_to_have_js_property("naturalWidth", 0)


class Phone(Visitor):
    def __init__(self, browser, site, role="app", **options):
        super().__init__(browser, site, PHONE, **options)
        self.key = site.admin.new_key(role).key

    def open(self):
        self.page.goto(f"{self.origin}/#key={self.key}")
        self.is_at("Which plant is this?")
        return self

    def press(self, name):
        self.control(name).tap()

    @property
    def api(self):
        """The API as this install sees it."""
        client_id = self.page.evaluate("JSON.parse(localStorage['leafwise.client'])")
        return self.site.admin.with_key(self.key, client_id)

    def choose(self, *files):
        self.go("Identify")
        with self.page.expect_file_chooser() as chooser:
            self.press("Choose photos")
        chooser.value.set_files([upload(f) if isinstance(f, bytes) else f for f in files])

    def send(self, *files):
        self.choose(*files)
        self.page.get_by_role("button", name=self.said("Identify")).tap()

    def send_offline(self, *files):
        """Waits until sending has failed, since the screen's buttons move at that moment."""
        self.send(*files)
        self.is_at("Saved for later")

    def take(self, photo):
        """As the camera hands it over."""
        self.go("Identify")
        with self.page.expect_file_chooser() as chooser:
            self.press("Take a photo")
        chooser.value.set_files(upload(photo))

    def open_plant(self, name):
        self.go("History")
        self.is_at("History")
        self.page.get_by_role("link", name=name).first.tap()

    def delete(self):
        self.press("Delete")
        self.confirm("Delete")

    def contribute(self, credit=None, other=None):
        """The result that is open, as its first species or an `other`."""
        self.press("It is another species" if other else "This is it")
        if other:
            self.field("Its name").fill(other)
        if credit is not None:
            self.field("Credit").fill(credit)
        self.page.get_by_label(self.said("I took these photos")).check()
        self.press("Contribute")
        self.is_at("Your contributions")

    def record(self, species, tree_id="", here=False):
        """The plant that is open. `species` is one of the form's choices."""
        self.press("Record this tree")
        self.page.get_by_role("radio", name=self.said(species)).check()
        if here:
            self.press("I am at the tree now")
            self.sees("This is where you are now.")
        self.field("Tree id").fill(tree_id)
        self.page.get_by_label(self.said("Share this record")).check()
        self.press("Record")
        self.is_at("Your trees")

    def visit_tree(self, number, finding, *photos):
        """From the list of the nearest trees, as far as the form's last button."""
        self.tree(number).tap()
        self.is_at("Visit a tree")
        with self.page.expect_file_chooser() as chooser:
            self.press("Choose photos")
        chooser.value.set_files(list(map(upload, photos)))
        expect(self.page.locator(".chosen li")).to_have_count(len(photos))
        self.page.get_by_role("radio", name=re.compile(f"^{self.said(finding)}")).check()
        self.page.get_by_label(self.said("Share this record")).check()

    def tree(self, number):
        return self.page.locator("a.entry", has=self.page.get_by_text(number, exact=True))

    def leads_with(self, name):
        expect(self.page.locator("main summary").first).to_contain_text(name)

    def stroke(self, *points):
        """Draw with a finger, through points in fractions of the photo."""
        photo = self.page.get_by_role("application").locator("image").last.bounding_box()
        touches = [
            {"x": photo["x"] + x * photo["width"], "y": photo["y"] + y * photo["height"]}
            for x, y in points
        ]
        steps = [("touchStart", touches[:1]), *(("touchMove", [each]) for each in touches[1:])]
        screen = self.context.new_cdp_session(self.page)
        for kind, at in [*steps, ("touchEnd", [])]:
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": at})
        screen.detach()


class Admin(Visitor):
    def __init__(self, browser, site, **options):
        super().__init__(browser, site, DESKTOP, **options)

    def open(self):
        self.page.goto(f"{self.origin}/admin#key={self.site.admin.key}")
        self.is_at("Overview")
        return self

    def go(self, section):
        super().go(section)
        self.is_at(section)

    def decide(self, key):
        """Press a key of the desk, once its button is enabled."""
        expect(self.page.locator(f"[aria-keyshortcuts='{key}']")).to_be_enabled()
        self.page.keyboard.press(key)

    def row(self, text):
        return self.page.get_by_role("row").filter(has_text=text)
