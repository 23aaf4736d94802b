"""Stores that earlier builds wrote open whole, and docs/store.md is enough to read them."""
import re
import shutil
import subprocess
from collections import Counter

import pytest

from tests.fixtures import reader
from tests.fixtures.examination import examine, serving
from tests.fixtures.versions import (CURRENT, DUMPS, JOURNAL_VERSION, JOURNALS, KILLED,
                                     SCHEMA_VERSION, STORES, enumerated, listed_contents, names_of)
from tests.support import BUILD, ROOT


def read(name):
    return (reader.read_dump if name in DUMPS else reader.read_journal)(STORES / name)


@pytest.mark.parametrize("name", JOURNALS)
def test_a_journal_of_an_earlier_build_opens_whole(name, tmp_path):
    shutil.copytree(STORES / name, tmp_path / "data")
    with serving(tmp_path) as broker:
        examine(broker, name)


def test_a_salvaged_copy_of_a_sound_journal_is_whole_too(tmp_path):
    shutil.copytree(STORES / KILLED, tmp_path / "old")
    subprocess.run([BUILD / "mqlabd", "--data", "old", "--salvage", "data"], cwd=tmp_path, check=True,
                   stdout=subprocess.DEVNULL, timeout=60)
    with serving(tmp_path) as broker:
        examine(broker, KILLED)


def test_every_version_so_far_has_its_fixtures():
    wanted = {name for journal in range(JOURNAL_VERSION) for schema in range(SCHEMA_VERSION)
              for name in names_of(journal + 1, schema + 1)}
    assert wanted == {*JOURNALS, *DUMPS}, "see the end of docs/store.md"


@pytest.mark.parametrize("name", CURRENT)
def test_a_fixture_of_the_current_version_has_every_kind_of_record(name):
    assert {record.kind for record in read(name)} == enumerated("mq_record_kind")
    if name in JOURNALS:
        changes = reader.read_changes(STORES / name)
        assert {change.type for change in changes} == enumerated("mq_record_type")


def test_the_killed_journal_has_files_of_two_generations_and_no_seal():
    folder = STORES / KILLED
    first, last, sealed_bytes = reader.read_manifest(folder)
    assert (first // 10**10, last // 10**10, sealed_bytes) == (0, 2, 0)
    assert {"-" in page.name for page in folder.glob("*.page")} == {False, True}


def test_the_manual_describes_every_kind_of_record():
    table = (ROOT / "docs/store.md").read_text().split("## Kinds of record")[1].split("\n#")[0]
    assert set(map(int, re.findall(r"(?m)^\| (\d+) \|", table))) == enumerated("mq_record_kind")


@pytest.mark.parametrize("name", CURRENT)
def test_a_reader_written_from_the_manual_finds_the_listed_messages(name):
    records = read(name)
    kinds = {0: "queue", 2**64 - 1: "retained", **{record.id: record.kind for record in records}}
    found, unlisted = Counter(), []
    for message, holder_id in reader.read_copies(records):
        if kinds[holder_id] in ("retained", reader.OUTBOX):
            unlisted.append((message if kinds[holder_id] == "retained" else
                             reader.read_message(message.body)).body)
        else:
            names = map(bytes.decode, reader.read_properties(message.properties))
            found[(message.id.decode(), message.destination.decode(), message.timestamp_ms,
                   message.priority, *names)] += 1
    assert unlisted == [b"retained", b"crossing"]
    assert found == Counter(
        (message["id"], message["destination"].split("://")[1], message["timestamp_ms"],
         message.get("priority", 4), *(name for name, _, _ in message["properties"]))
        for place, messages in listed_contents(name).items() if place != "links"
        for message in messages)
