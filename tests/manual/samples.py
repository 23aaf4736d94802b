"""How each kind of sample in the manual is tried. One of any other kind fails the test."""
import json
import re

import yaml

from tests.manual.commands import succeed

CLIENTS = """
clients:
  shop: {send: {to: queue/orders, rate: 20/s, messages: 20}}
  billing: {count: 2, receive: {from: queue/orders}}
"""
SENDER = """
params: {peak: 10/s, growth: 2, rate: 10/s}
clients:
  billing: {receive: {from: queue/orders}}
  shop:
    send:
      to: queue/orders
      for: 2s
      """


def try_settings(desk, text):
    hashed = succeed(desk, "mqlabd --hash-password", typed="a password\n").strip()
    text = re.sub(r"scrypt:\d+:…", hashed, text)
    # An origin is compared, and never dialled.
    desk.write("sample.yaml", text if text.startswith("origins:") else desk.localize(text))
    desk.serve("mqlabd --config sample.yaml")


def try_yaml(desk, text):
    keys = set(re.findall(r"^(\w+):", text, re.M))
    sample = desk.write("sample.yaml", text)
    if "clients" in keys:
        succeed(desk, f"mqlab {'learn' if 'lesson' in keys else 'run'} {sample}")
    elif keys <= {"brokers", "timeline", "expect", "network"}:
        # Made-up clients need not meet a fragment's expectations.
        done = desk.shell(f"mqlab run {desk.write(sample, text + CLIENTS)}")
        assert done.returncode in ((0, 1) if "expect" in keys else (0,)), done.stdout + done.stderr
    elif keys == {"rate"}:
        for line in text.splitlines():
            succeed(desk, f"mqlab run {desk.write(sample, SENDER + line)}")
    elif "cases" in keys:
        ids = " ".join(case["id"] for case in yaml.safe_load(text)["cases"])
        succeed(desk, f"mqlab conform sim {ids} --cases {sample}")
    elif "greeting" in keys:
        scenario = desk.write("scenario.yaml", CLIENTS)
        succeed(desk, f"mqlab run {scenario} --on {desk.broker.url('stomp')} --broker {sample}")
    elif keys == {"scrape_configs"}:
        [job] = yaml.safe_load(text)["scrape_configs"]
        login = "{username}:{password}".format(**job["basic_auth"])
        succeed(desk, f"curl --fail -u {login} {desk.broker.url('http')}/metrics")
    else:
        try_settings(desk, text)


def try_json(desk, text):
    if text.startswith('{"type": "run"'):
        done = desk.shell(f"mqlab check {desk.write('history.jsonl', text)}")
        assert done.returncode in (0, 1), done.stderr
    else:
        json.loads(text)


def try_c(desk, text):
    """A whole program, which the page's commands may go on to build and run as hello.c."""
    desk.provide_library()
    source = desk.write("hello.c", desk.localize(text))
    succeed(desk, f"cc -fsyntax-only -Wall -Wextra -Werror {source} $(pkg-config --cflags mqlab)")


def try_sample(desk, language, text):
    print(text)
    triers = {"yaml": try_yaml, "json": try_json, "c": try_c}
    if language != "text":
        assert language in triers, f"the test does not know how to try {language}"
        triers[language](desk, text)
