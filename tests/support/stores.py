"""Fills and reads a store directly, without the write path."""

from hindbrain.palace.index.passages import index_entries
from hindbrain.palace.records import Drawer

MARCH = "2025-03-04T10:00:00Z"
# Opens a palace, and is killed as its Nth SQL statement starts or its Nth file is removed.
KILLED_AT_STEP = """
import itertools, os, sqlite3, sys
from hindbrain.palace.store import open_store

steps, connect = itertools.count(), sqlite3.connect

def step(*_):
    if next(steps) == int(sys.argv[2]):
        os.kill(os.getpid(), 9)

def traced(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.set_trace_callback(lambda sql: sql.startswith("--") or step())
    return connection

sqlite3.connect = traced
sys.addaudithook(lambda event, _: event == "os.remove" and step())
open_store(sys.argv[1]).close()
"""


def drawer(id, text="words", **fields):
    return Drawer(id, "app", "notes", "note", text, said_at=MARCH, changed_at=MARCH)._replace(**fields)


def add(store, *drawers):
    store.drawers.add([(item, index_entries(item)) for item in drawers])


def ids(drawers):
    return [item.id for item in drawers]


def numbers(store, token, after=0):
    return sorted(int(number) for number in store.index.postings(token, after).split(",") if number)


def holding(store, token):
    passages = store.index.passages(numbers(store, token))
    return [passages[number].drawer.id for number in numbers(store, token)]
