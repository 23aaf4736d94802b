"""The console in a browser, on a real broker."""
from urllib.parse import urlencode

from tests.admin import Admin

ROWS = """return [...document.querySelectorAll(`table[aria-label="${arguments[0]}" i] tbody tr`)]
    .filter(row => row.checkVisibility())
    .map(row => Object.fromEntries([...row.cells].map(cell =>
        [cell.dataset.label, cell.querySelector(".slot").textContent])))"""


class Console:
    def __init__(self, browser, broker):
        self.browser, self.broker = browser, broker
        self.url = broker.url("http") + "/admin/"

    def log_in(self, user="admin", password="admin"):
        self.browser.fill("[name=user]", user).fill("[name=password]", password).press("Log in")
        return self

    def visit(self, view, **settings):
        address = f"{self.url}#/{view}?{urlencode(settings)}"
        if self.browser.driver.current_url.startswith(self.url):
            # The browser's own event would come later, with the old view still there to click on.
            self.browser.run("history.pushState(null, '', arguments[0]);"
                             "dispatchEvent(new Event('hashchange'))", address)
        else:
            self.browser.open(address)
        return self.browser

    def rows(self, table):
        """Each row as its cells' first texts by heading."""
        return self.browser.run(ROWS, table)

    def wait_for_column(self, table, heading, texts):
        self.browser.wait(lambda: [row[heading] for row in self.rows(table)] == texts)

    def wait_for_bodies(self, bodies):
        self.browser.wait(lambda: self.browser.texts(".preview") == bodies)

    def cancel(self, *named):
        """Declines the open question, which must name these things."""
        for text in named:
            self.browser.wait_for_text("dialog", text)
        self.browser.press("Cancel", "dialog").wait(lambda: not self.browser.all("dialog"))

    def agree(self, verb, news):
        self.browser.press(verb, "dialog").wait(lambda: not self.browser.all("dialog"))
        self.browser.wait_for_text("#toast", news)

    def admin(self, login="admin:admin"):
        """For asking the broker itself."""
        return Admin(self.broker, login)
