"""The page in headless Chromium."""

import pytest

ODD = "<b>$x$</script>"
ODD_WORDS = ["<b>", "</script>", "$x$", "<!--", "{{7*7}}", "&amp;", "\"'"]


class Page:
    def __init__(self, browser):
        from selenium.webdriver import Keys

        self.browser, self.keys = browser, Keys

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def texts(self, selector):
        return [" ".join(element.get_property("textContent").split()) for element in self.all(selector)]

    def press(self, selector, *keys):
        self.all(selector)[0].send_keys(*keys)

    def search(self, query):
        self.press("#search", self.keys.CONTROL, "a")
        self.press("#search", self.keys.BACKSPACE, query)
        return self.texts("#sentences option")

    def differences(self):
        return [
            {path.get_attribute("data-span") for path in tree.find_elements("css selector", "path.differs")}
            for tree in self.all("#forest svg")
        ]


@pytest.fixture(scope="module")
def study(make_page):
    return make_page()


@pytest.fixture
def visit(browser):
    def visit(path):
        browser.get("about:blank")
        browser.get(path.as_uri())
        return Page(browser)

    yield visit
    # A request that the page's policy blocks would be logged too.
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_search_finds_words_as_people_type_them(visit, study):
    page = visit(study)
    assert len(page.search("")) == 4
    assert page.search("Cat  dog") == ["the dog sees a cat"]
    assert page.search("GRÖßTE") == ["die größte Zwiebel schneiden"]
    assert page.search("切洋葱") == page.search("切 洋葱") == ["我们 切 洋葱"]
    assert page.texts("#forest .basis .word") == ["我们", "切", "洋葱"]
    assert page.search(".*") == page.search("thedog") == []
    assert (page.texts("#found"), page.all("#forest svg")) == (["0 of 4 sentences"], [])


def test_differences_are_marked_by_more_than_colour(visit, study):
    page = visit(study)
    page.search("dog")
    assert page.differences() == [set(), {"1-5"}, {"0-3", "0-4"}]
    assert page.all("path.differs")[0].value_of_css_property("stroke-dasharray") != "none"
    assert page.texts("#forest .label.differs") == ["\N{MULTIPLICATION SIGN}" + name for name in ("N1", "N2", "N2")]
    assert page.texts(".verdict")[1] == "1 phrase that Reference lacks: dog sees a cat"
    assert page.all("#forest svg")[0].accessible_name == "[S [NP the dog] [VP sees [NP a cat]]]"
    assert page.all("#forest svg")[1].accessible_name.startswith("[N1 the [differs: N1 dog [N1 sees")
    page.press("#basis", page.keys.DOWN)
    assert page.differences() == [{"0-2"}, set(), {"0-2", "0-3", "0-4"}]


def test_sentences_on_which_the_trees_agree_can_be_left_out(visit, make_page):
    page = visit(make_page(sides=["left"], scales=[10]))
    page.press("#differing", " ")
    assert page.texts("#sentences option") == ["the dog sees a cat"]


def test_users_words_stay_text(visit, study):
    page = visit(study)
    assert page.search("</script>") == [" ".join(ODD_WORDS)]
    assert page.texts("#forest .basis .word") == ODD_WORDS
    assert page.texts("h1") == page.texts("#corpora .lead") == [ODD]
    assert " ".join(ODD_WORDS) in page.texts(".clips q")
    assert {"<b>", "$x$"} <= set(page.texts(".preterminals .words"))
    assert page.texts("#forest figcaption b") == ["Reference", f"right {ODD}", f"left {ODD}"]
    assert len(page.all("script")) == 2
    assert all(picture.get_property("naturalWidth") and picture.accessible_name for picture in page.all("img"))


def test_the_keyboard_works_every_control(visit, study):
    page = visit(study)
    assert [grammar.is_displayed() for grammar in page.all(".grammar")] == [True, False]
    page.press("[name=grammar]", page.keys.RIGHT)
    assert [grammar.is_displayed() for grammar in page.all(".grammar")] == [False, True]
    page.press("#sentences", page.keys.DOWN)
    assert page.texts("#forest .basis .word") == page.texts("#sentences option")[1].split()
    page.press("#set", page.keys.DOWN)
    assert page.texts("#forest figcaption b") == [f"right {ODD}", f"left {ODD}"]
    assert all(control.accessible_name for control in page.all("input, select, a"))


def test_the_numbers_are_those_of_the_runs(visit, study):
    page = visit(study)
    assert page.texts("#scores tbody tr:first-child td") == ["烹饪 (10)", "2", "30.0 ± 0.0", "13.0 ± 1.4"]
    assert page.texts("#learning tbody tr:first-child td")[2:] == ["4.500 ± 0.707", "0:01:30"]
    assert page.texts(".stages dd") == ["12,345"]
    # Of the 11 scored phrases of the right-branching trees, the references have one NP and one VP.
    overlap = zip(page.texts(".grammar:first-of-type th.heat"), page.texts(".grammar td.heat"), strict=False)
    assert dict(overlap) == {"NP": "9%", "VP": "9%", "no phrase": "82%"}
    origins = " ".join(page.texts(".origins dd"))
    assert all(fact in origins for fact in (f"invented {ODD}", "toy eyes", "invented trees"))


def test_one_grammar_without_references(visit, make_page):
    page = visit(make_page(scored=False, sides=["left"], scales=[10], seeds=[1], held_out_nats_per_word=5.25))
    assert page.texts("h2") == ["Corpora", "Learning", "Symbols", "Trees"]
    assert page.texts("#learning tbody td")[2:4] == ["4.000", "5.250"]
    assert (page.differences(), page.all(".heat")) == ([set()], [])


def test_a_phone_need_not_scroll_sideways(visit, study, browser):
    visit(study)
    screen = {"width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    width = browser.execute_script("return document.documentElement.scrollWidth")
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert width <= 375
