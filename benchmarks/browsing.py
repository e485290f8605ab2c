"""Starting the app as a user does, and working its page: for the tests and the benchmark."""

import json
import subprocess
import sys
from pathlib import Path

import psutil
from playwright.sync_api import expect

SCREEN = {"width": 1280, "height": 720}


class RunningApp:
    def __init__(self, folder, *more, port=0, **popen):
        command = [sys.executable, "-m", "phonolearn", "app", "--no-browser", "--folder", folder]
        self.process = subprocess.Popen(
            [*command, "--port", str(port), *more], stdout=subprocess.PIPE, text=True, **popen
        )
        self.address = self.process.stdout.readline().strip()
        self.origin, _, self.token = self.address.partition("/?token=")
        self.port = int(self.origin.rpartition(":")[2])

    def workers(self):
        return psutil.Process(self.process.pid).children()

    def kill(self):
        """As a flat battery would. The workers must notice, and leave."""
        workers = self.workers()
        self.process.kill()
        self.process.communicate()
        return workers


class Tab:
    def __init__(self, context, app):
        self.page, self.app, self.problems = context.new_page(), app, []
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on("request", self._check)
        self.page.goto(app.address)

    def _check(self, request):
        if not request.url.startswith((self.app.origin, "data:")):
            self.problems.append(request.url)

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).click()

    def start(self, title):
        self.page.locator("button.start", has_text=title).click()
        self.page.wait_for_selector(".grid")

    def example(self, name):
        self.page.locator(f"[data-key='example {name}']").click()
        self.page.wait_for_selector(".work")

    def job(self, name):
        self.page.locator(f"input[name=job][value={name}]").check()
        expect(self.page.locator("button.primary")).to_have_text(f"Run {name}")

    def choose(self, path, within=".sheet"):
        with self.page.expect_file_chooser() as chooser:
            self.page.locator(within).get_by_text("Choose a file…").click()
        chooser.value.set_files(path)
        self.page.get_by_text(Path(path).name, exact=True).first.wait_for()
        self.settled()

    def paste(self, text):
        self.page.locator(".cursor").evaluate(
            """(input, text) => {
                const clipboardData = new DataTransfer();
                clipboardData.setData("text/plain", text);
                const how = { clipboardData, bubbles: true, cancelable: true };
                input.dispatchEvent(new ClipboardEvent("paste", how));
            }""",
            text,
        )

    def settled(self):
        expect(self.page.locator(".saved")).to_have_text("Saved")
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)

    def cell(self, row, column):
        return self.page.locator(f"[aria-rowindex='{row}'] [role=cell]").nth(column - 1)

    def go(self, row, column):
        self.cell(row, column).click(force=True)

    def begin_run(self):
        before = self.page.url
        self.page.locator("button.primary").click()
        self.page.wait_for_url(lambda url: url != before and "/result/" in url)

    def run(self):
        self.begin_run()
        self.finished()

    def finished(self):
        run = self.page.url.rpartition("/")[2]
        self.page.wait_for_selector(f".report[data-shown='{run}']")

    def download(self, act):
        with self.page.expect_download() as download:
            act()
        return Path(download.value.path())

    def export(self, name):
        menu = self.page.locator(".menu")
        if menu.get_attribute("open") is None:
            menu.locator("summary").click()
        return self.download(menu.locator(f"[data-key='{name}']").click)

    def result(self):
        return json.loads(self.export("json.json").read_bytes())
