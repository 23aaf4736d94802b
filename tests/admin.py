"""A client of the administration API."""
import json
from urllib.parse import urlencode

from tests.web import Http

FORM = {"Content-Type": "application/x-www-form-urlencoded"}


class Admin(Http):
    """Each call checks the status, and returns the answer's JSON."""

    def __init__(self, broker, login="admin:admin"):
        super().__init__(broker.ports["http"], login)

    def ask(self, method, target, status, headers=None, body=None):
        answer = self.call(method, "/admin/api/" + target, headers, body)
        assert (answer.status, answer.headers["Content-Type"]) == (status, "application/json"), answer
        return json.loads(answer.body.decode())

    def look(self, path, status=200, **parameters):
        return self.ask("GET", f"{path}?{urlencode(parameters)}", status)

    def act(self, path, status=200, **parameters):
        return self.ask("POST", path, status, FORM, urlencode(parameters).encode())

    def send(self, status=200, **message):
        return self.ask("POST", "messages/send", status, {"Content-Type": "application/json"},
                        json.dumps(message).encode())

    def items(self, path, **parameters):
        return self.look(path, **parameters)["items"]

    def names(self, path, **parameters):
        return [item["name"] for item in self.items(path, **parameters)]

    def one(self, path, **parameters):
        [item] = self.items(path, **parameters)
        return item

    def browse(self, **parameters):
        """The messages of every page."""
        found = []
        while True:
            page = self.look("messages", **parameters)
            found += page["items"]
            if not page["next"]:
                return found
            parameters["cursor"] = page["next"]

    def bodies(self, **parameters):
        return [message["body"]["data"] for message in self.browse(**parameters)]


def part_of(item, **expected):
    """For `assert part_of(...)`; a difference fails in here, where both sides are shown."""
    found = {name: item[name] for name in expected}
    assert found == expected, f"{found} != {expected}"
    return True
