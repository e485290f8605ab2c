"""One walk through the app in each engine but Chromium's: WebKit, which is Safari's, and Firefox.

Playwright cannot drive their stock builds, so this uses WebDriver.
"""

import os
import shutil
import subprocess

import pytest
from browsing import SCREEN, RunningApp
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:selenium")
PATIENCE = 120


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"no {names[0]}")


def firefox(_):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox", "firefox-esr")
    options.add_argument("-headless")
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


def webkit(request):
    """It has no headless mode."""
    driver, command = program("WebKitWebDriver"), [program("Xvfb"), "-displayfd", "1"]
    screen = subprocess.Popen([*command, "-screen", "0", "1400x900x24"], stdout=subprocess.PIPE)
    request.addfinalizer(lambda: (screen.terminate(), screen.communicate()))
    settings = os.environ | {"DISPLAY": f":{int(screen.stdout.readline())}"}
    service = webdriver.WebKitGTKService(driver, env=settings)
    return webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service)


class Window:
    def __init__(self, driver):
        self.driver = driver
        self.until = WebDriverWait(driver, PATIENCE, 0.05, [StaleElementReferenceException]).until

    def every(self, selector):
        return self.driver.find_elements("css selector", selector)

    def texts(self, selector):
        return [one.get_property("textContent") for one in self.every(selector)]

    def find(self, selector, text=""):
        def first(_):
            return next(
                (e for e in self.every(selector) if text in e.get_property("textContent")), None
            )

        return self.until(first, f"no {selector} with {text!r}")

    def click(self, selector, text=""):
        self.until(lambda _: self.find(selector, text).click() or True)

    def type(self, *keys, holding=None):
        chain = ActionChains(self.driver)
        chain = chain.key_down(holding) if holding else chain
        chain.send_keys(*keys)
        (chain.key_up(holding) if holding else chain).perform()

    def shows(self, selector, texts):
        self.until(lambda _: self.texts(selector) == texts, f"{selector} is not {texts}")


@pytest.fixture(params=[firefox, webkit])
def window(request, tmp_path):
    driver = request.param(request)
    app = RunningApp(tmp_path, "--no-compiling")
    try:
        driver.set_window_size(SCREEN["width"], SCREEN["height"] + 90)
        driver.get(app.address)
        yield Window(driver)
    finally:
        driver.quit()
        app.kill()


def test_data_is_typed_ranked_run_and_kept(window):
    window.click("button.start", "Inputs and constraints")
    window.find(".grid")
    window.type("bad", Keys.ENTER, "tan")
    window.type("i", holding=Keys.CONTROL)
    window.type(Keys.ENTER, "ta%", Keys.ENTER)
    window.shows("[role=cell].bad", ["ta%"])
    window.type("z", holding=Keys.CONTROL)
    window.shows("[role=cell].bad", [])
    window.type("sid", Keys.ARROW_UP, Keys.ARROW_UP)
    window.type(Keys.ARROW_DOWN, holding=Keys.SHIFT)
    window.type("c", holding=Keys.CONTROL)
    window.type(Keys.ARROW_DOWN, Keys.ARROW_DOWN)
    window.type("v", holding=Keys.CONTROL)
    window.find("[aria-rowindex='5']", "taŋ")

    window.click("a", "Grammar")
    for name in ("*[-son,+voice]#", "Ident(voice)"):
        window.click("#new-constraint")
        window.type(name)
        window.find(".matches p")
        window.type(Keys.ENTER)
        window.until(lambda _: not window.find("#new-constraint").get_property("value"))
    window.click("a", "Ranking")
    window.shows(".winner", ["bat", "taŋ", "sit"])
    window.click(".chip", "Ident(voice)")
    window.type(Keys.ARROW_LEFT, Keys.ARROW_LEFT)
    window.shows(".winner", ["bad", "taŋ", "sid"])

    window.click("[data-key=run]")
    window.find(".report", "Tableau for taŋ")
    window.find(".saved", "Saved")
    window.driver.refresh()
    assert "Ident(voice) >> " in window.find("pre.command").get_property("textContent")
    window.click(".menu summary")
    window.click("[data-key='tables.tex']")
    window.find("#spoken", "tables.tex is ready")
    assert window.texts("#banner") == [""]
