"""The formats of a SQLite palace. A released migration never changes: add another.

Derived tables are not migrated. A new analyser version drops them and builds them again.
"""

APPLICATION_ID = 0x48424E31

_FORMAT_1 = """
CREATE TABLE named_values (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE wings (num INTEGER PRIMARY KEY, name TEXT NOT NULL, folded TEXT NOT NULL UNIQUE);
CREATE TABLE wing_keys (key TEXT PRIMARY KEY, wing INTEGER NOT NULL);
CREATE TABLE threads (
    num INTEGER PRIMARY KEY, conversation TEXT NOT NULL, host TEXT NOT NULL, agent TEXT NOT NULL, source TEXT NOT NULL
);
CREATE UNIQUE INDEX threads_by_conversation ON threads (conversation, host, agent, source);
CREATE INDEX threads_by_source ON threads (source);
CREATE TABLE drawers (
    num INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, wing INTEGER NOT NULL, thread INTEGER NOT NULL,
    position INTEGER NOT NULL, kind TEXT NOT NULL, room TEXT NOT NULL, room_key TEXT NOT NULL, speaker TEXT NOT NULL,
    said_at TEXT NOT NULL, changed_at TEXT NOT NULL, branch TEXT NOT NULL, details TEXT NOT NULL, text TEXT NOT NULL
);
CREATE INDEX drawers_by_thread ON drawers (thread, position);
CREATE INDEX drawers_by_room ON drawers (wing, room_key);
CREATE INDEX drawers_by_time ON drawers (wing, kind, said_at);
CREATE INDEX diaries ON drawers (speaker, said_at) WHERE kind = 'diary';
CREATE TABLE aliases (alias TEXT PRIMARY KEY, drawer TEXT NOT NULL);
CREATE INDEX aliases_by_drawer ON aliases (drawer);
CREATE TABLE tunnels (
    id TEXT PRIMARY KEY, source_wing TEXT NOT NULL, source_room TEXT NOT NULL, target_wing TEXT NOT NULL,
    target_room TEXT NOT NULL, label TEXT NOT NULL, source_drawer TEXT NOT NULL, target_drawer TEXT NOT NULL,
    created_at TEXT NOT NULL, changed_at TEXT NOT NULL, added_by TEXT NOT NULL
);
CREATE TABLE facts (
    id TEXT PRIMARY KEY, wing INTEGER NOT NULL, subject TEXT NOT NULL, predicate TEXT NOT NULL, object TEXT NOT NULL,
    valid_from TEXT NOT NULL, valid_to TEXT NOT NULL, changed_at TEXT NOT NULL, source_drawer TEXT NOT NULL,
    source_file TEXT NOT NULL, added_by TEXT NOT NULL, ended_by TEXT NOT NULL, subject_key TEXT NOT NULL,
    object_key TEXT NOT NULL
);
CREATE INDEX facts_by_subject ON facts (subject_key);
CREATE INDEX facts_by_object ON facts (object_key);
CREATE INDEX facts_by_wing ON facts (wing);
CREATE TABLE bookmarks (
    path TEXT PRIMARY KEY, kind TEXT NOT NULL, signature TEXT NOT NULL, wing TEXT NOT NULL, resume TEXT NOT NULL
);
CREATE TABLE tombstones (
    kind TEXT NOT NULL, key TEXT NOT NULL, forgotten_at TEXT NOT NULL, wing TEXT NOT NULL, PRIMARY KEY (kind, key)
) WITHOUT ROWID
"""

_CLUES = "CREATE TABLE clues (thread INTEGER PRIMARY KEY, data TEXT NOT NULL)"
_TAGS = """
CREATE TABLE tags (drawer INTEGER NOT NULL, kind TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL);
CREATE INDEX tags_by_drawer ON tags (drawer, kind);
CREATE INDEX tags_by_key ON tags (kind, key)
"""

# A wing that was merged keeps its row, and `target` is the wing that took its place. The bookmarks are cleared so that
# the next `mine` reads what format 1 did not keep.
_FORMAT_2 = f"""
ALTER TABLE wings ADD target INTEGER NOT NULL DEFAULT 0;
UPDATE wings SET target = num;
ALTER TABLE wings ADD is_automatic INTEGER NOT NULL DEFAULT 0;
CREATE TABLE conversations (
    key TEXT PRIMARY KEY, host TEXT NOT NULL, conversation TEXT NOT NULL, folder TEXT NOT NULL, remote TEXT NOT NULL,
    head TEXT NOT NULL, pull_requests TEXT NOT NULL, parent TEXT NOT NULL,
    title TEXT NOT NULL, title_rank INTEGER NOT NULL, titled_at TEXT NOT NULL
);
{_CLUES};
{_TAGS};
DROP INDEX aliases_by_drawer;
UPDATE bookmarks SET signature = '', resume = '' WHERE kind = 'transcript'
"""

# MIGRATIONS[n] takes a palace from format n to format n + 1. Statements are separated by semicolons.
MIGRATIONS = [_FORMAT_1, _FORMAT_2]

DERIVED_TABLES = ("passages", "dropped_passages", "keywords", "vector_models", "vectors", "sketches", "clues", "tags")
DERIVED_SCHEMA = f"""
{_CLUES};
{_TAGS};
CREATE TABLE passages (
    num INTEGER PRIMARY KEY, drawer INTEGER NOT NULL, start INTEGER NOT NULL, stop INTEGER NOT NULL,
    wants_vector INTEGER NOT NULL, card BLOB NOT NULL
);
CREATE INDEX passages_by_drawer ON passages (drawer);
CREATE TABLE dropped_passages (serial INTEGER PRIMARY KEY, passage INTEGER NOT NULL);
CREATE VIRTUAL TABLE keywords USING fts5 (
    tokens, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars '+#~'"
);
CREATE TABLE vector_models (num INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE vectors (slot INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE sketches (slot INTEGER PRIMARY KEY, data BLOB NOT NULL)
"""
