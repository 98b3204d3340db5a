"""A person at the browser, whose clicks the browser itself counts."""

from contextlib import contextmanager

from playwright.sync_api import expect

DEVICES = {
    "mouse": {"viewport": {"width": 1440, "height": 900}},
    "keyboard": {"viewport": {"width": 1440, "height": 900}},
    "phone": {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True},
}
_COUNT = """addEventListener("click", (event) => {
  if (!event.isTrusted) return;
  const kind = event.pointerType || "keyboard";
  sessionStorage[`clicks ${kind}`] = Number(sessionStorage[`clicks ${kind}`] ?? 0) + 1;
}, true)"""
_COUNTED = """() => Object.fromEntries(Object.entries(sessionStorage)
  .filter(([name]) => name.startsWith("clicks ")).map(([name, n]) => [name.slice(7), Number(n)]))"""
_STEPS_AWAY = """(target) => {
  const stops = [...document.querySelectorAll("a[href], button, input, select, textarea, summary")]
    .filter((each) => each.checkVisibility());
  const here = document.activeElement;
  const before = (each) => here.compareDocumentPosition(each) & Node.DOCUMENT_POSITION_PRECEDING;
  return target === here ? 0 : stops.includes(target) && before(target) ? -1 : 1;
}"""
_MOST_TABS = 40


class Walker:
    def __init__(self, page, device):
        self.page, self.device = page, device

    @property
    def clicks(self):
        """By what made them: the mouse, a touch, or Enter or Space on a control."""
        return self.page.evaluate(_COUNTED)

    def press(self, target, key="Enter"):
        self._ready(target)
        if self.device == "keyboard":
            self._tab_to(target)
            self.page.keyboard.press(key)
        else:
            target.tap() if self.device == "phone" else target.click()

    def click(self, role, name, within=None, **options):
        self.press((within or self.page).get_by_role(role, name=name, **options))

    def write(self, field, text):
        self._ready(field)
        self._tab_to(field) if self.device == "keyboard" else field.focus()
        self.page.keyboard.insert_text(text)

    def _ready(self, target):
        expect(target).to_be_visible()
        expect(self.page.locator("body.ready")).to_be_attached()
        overflow = self.page.evaluate("document.documentElement.scrollWidth")
        assert overflow <= self.page.viewport_size["width"], f"{self.page.url} scrolls sideways."

    def _tab_to(self, target):
        for _ in range(_MOST_TABS):
            if not (way := target.evaluate(_STEPS_AWAY)):
                return
            self.page.keyboard.press("Tab" if way > 0 else "Shift+Tab")
        raise AssertionError(f"{target} is over {_MOST_TABS} tabs away on {self.page.url}.")


@contextmanager
def walking(browser, start, device="mouse", **options):
    """Fails if a script does."""
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(**DEVICES[device], permissions=permissions, **options) as context:
        page, problems = context.new_page(), []
        page.on("pageerror", problems.append)
        page.add_init_script(_COUNT)
        page.goto(start)
        yield Walker(page, device)
    assert problems == []
