"""The draft, Save and Load in Firefox and in WebKit, which is Safari's engine."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from at_the_page import program
from classroom import grade, issue, scores, trace
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.expected_conditions import alert_is_present
from selenium.webdriver.support.wait import WebDriverWait


def firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    options.set_preference("security.fileuri.strict_origin_policy", True)  # the driver turns it off
    options.set_preference("browser.download.folderList", 2)  # the folder that is named next
    options.set_preference("browser.download.dir", str(downloads))
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


@contextmanager
def webkit(downloads):
    """Its browser needs a screen, and downloads into the home folder."""
    command = [program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp"]
    driver = program("WebKitWebDriver")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            own = {"DISPLAY": f":{screen.stdout.readline().strip()}", "HOME": str(downloads)}
            service = webdriver.WebKitGTKService(driver, env=os.environ | own)
            with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as window:
                yield window
        finally:
            screen.terminate()


@pytest.fixture(params=[firefox, webkit])
def window(request, tmp_path):
    (tmp_path / "downloads").mkdir()
    with request.param(tmp_path / "downloads") as window:
        window.implicitly_wait(20)
        yield window


@pytest.mark.parametrize("served", [False, True])
def test_the_draft_save_and_load(window, kit, site, served):
    def until(condition):
        return WebDriverWait(window, 20, 0.05).until(condition)

    def box(name):
        return window.find_element(By.NAME, name)

    def shows(name, text):
        until(lambda _: box(name).get_property("value") == text)

    def open_sheet():
        path = "issued/handouts/class.html"
        window.get(site + path if served else Path(path).resolve().as_uri())
        window.find_element(By.ID, "typed-id").send_keys("S2", Keys.ENTER)
        return window.current_window_handle

    issue(kit, 2)
    answers = trace("s002")
    first, *rest = answers
    older = open_sheet()
    window.switch_to.new_window("tab")
    open_sheet()
    for name in rest:
        box(name).send_keys(answers[name])
    window.switch_to.window(older)
    box(first).send_keys(answers[first])
    shows(rest[-1], answers[rest[-1]])
    window.refresh()
    shows(first, answers[first])

    window.find_element(By.ID, "save").click()
    saved = until(lambda _: [p for p in Path("downloads").glob("s002_*.txt") if p.stat().st_size])
    assert scores(grade(kit, saved[0]))["s002"] == "23"

    window.execute_script("localStorage.clear()")
    window.refresh()
    box(first).send_keys("9")
    shows(rest[0], "")
    window.find_element(By.CSS_SELECTOR, "[type=file]").send_keys(str(saved[0].resolve()))
    until(alert_is_present()).accept()
    shows(first, answers[first])
    window.refresh()
    for name, text in answers.items():
        shows(name, text)
