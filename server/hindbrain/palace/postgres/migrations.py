"""The formats of a PostgreSQL palace. A released migration never changes: add another.

Derived tables are not migrated. A new analyser version drops them and builds them again.
"""

# Text compares in byte order, as in SQLite, whatever the database's locale.
_KEY = 'text COLLATE "C" PRIMARY KEY'
_TEXT = 'text COLLATE "C" NOT NULL'

# A B-tree refuses values over 2.7 kB, so columns of any length have SP-GiST indexes.
# The planner's statistics would keep samples of forgotten text, so they are off for the columns that hold it.
_FORMAT_1 = f"""
CREATE TABLE palace_format (version integer PRIMARY KEY);
INSERT INTO palace_format VALUES (0);
CREATE TABLE named_values (name {_KEY}, value {_TEXT});
CREATE TABLE wings (num bigint PRIMARY KEY, name {_TEXT}, folded {_TEXT} UNIQUE);
CREATE TABLE wing_keys (key {_KEY}, wing bigint NOT NULL);
CREATE TABLE threads (num bigint PRIMARY KEY, conversation {_TEXT}, host {_TEXT}, agent {_TEXT}, source {_TEXT});
CREATE INDEX threads_by_conversation ON threads USING spgist (conversation);
CREATE INDEX threads_by_source ON threads USING spgist (source);
CREATE TABLE drawers (
    num bigint PRIMARY KEY, id {_TEXT} UNIQUE, wing bigint NOT NULL, thread bigint NOT NULL, position bigint NOT NULL,
    kind {_TEXT}, room {_TEXT}, room_key {_TEXT}, speaker {_TEXT}, said_at {_TEXT}, changed_at {_TEXT},
    branch {_TEXT}, details {_TEXT}, text {_TEXT}
);
ALTER TABLE drawers ALTER text SET STATISTICS 0, ALTER details SET STATISTICS 0;
CREATE INDEX drawers_by_thread ON drawers (thread, position);
CREATE INDEX drawers_by_room ON drawers (wing, room_key);
CREATE INDEX drawers_by_time ON drawers (wing, kind, said_at);
CREATE INDEX diaries ON drawers (speaker, said_at) WHERE kind = 'diary';
CREATE TABLE aliases (alias {_KEY}, drawer {_TEXT});
CREATE INDEX aliases_by_drawer ON aliases (drawer);
CREATE TABLE tunnels (
    id {_KEY}, source_wing {_TEXT}, source_room {_TEXT}, target_wing {_TEXT}, target_room {_TEXT}, label {_TEXT},
    source_drawer {_TEXT}, target_drawer {_TEXT}, created_at {_TEXT}, changed_at {_TEXT}, added_by {_TEXT}
);
ALTER TABLE tunnels ALTER label SET STATISTICS 0;
CREATE TABLE facts (
    id {_KEY}, wing bigint NOT NULL, subject {_TEXT}, predicate {_TEXT}, object {_TEXT}, valid_from {_TEXT},
    valid_to {_TEXT}, changed_at {_TEXT}, source_drawer {_TEXT}, source_file {_TEXT}, added_by {_TEXT},
    ended_by {_TEXT}, subject_key {_TEXT}, object_key {_TEXT}
);
ALTER TABLE facts ALTER subject SET STATISTICS 0, ALTER predicate SET STATISTICS 0, ALTER object SET STATISTICS 0,
    ALTER subject_key SET STATISTICS 0, ALTER object_key SET STATISTICS 0;
CREATE INDEX facts_by_subject ON facts USING spgist (subject_key);
CREATE INDEX facts_by_object ON facts USING spgist (object_key);
CREATE INDEX facts_by_wing ON facts (wing);
CREATE TABLE bookmarks (path {_KEY}, kind {_TEXT}, signature {_TEXT}, wing {_TEXT}, resume {_TEXT});
CREATE TABLE tombstones (kind {_TEXT}, key {_TEXT}, forgotten_at {_TEXT}, wing {_TEXT}, PRIMARY KEY (kind, key));
"""

_CLUES = (
    "CREATE TABLE clues (thread bigint PRIMARY KEY, data text NOT NULL); ALTER TABLE clues ALTER data SET STATISTICS 0"
)
_TAGS = f"""
CREATE TABLE tags (drawer bigint NOT NULL, kind {_TEXT}, key {_TEXT}, value {_TEXT});
ALTER TABLE tags ALTER key SET STATISTICS 0, ALTER value SET STATISTICS 0;
CREATE INDEX tags_by_drawer ON tags (drawer, kind);
CREATE INDEX tags_by_key ON tags (kind, key)
"""

# A wing that was merged keeps its row, and `target` is the wing that took its place. The bookmarks are cleared so that
# the next `mine` reads what format 1 did not keep.
_FORMAT_2 = f"""
ALTER TABLE wings ADD target bigint NOT NULL DEFAULT 0;
UPDATE wings SET target = num;
ALTER TABLE wings ADD is_automatic bigint NOT NULL DEFAULT 0;
CREATE TABLE conversations (
    key {_KEY}, host {_TEXT}, conversation {_TEXT}, folder {_TEXT}, remote {_TEXT},
    head {_TEXT}, pull_requests {_TEXT}, parent {_TEXT}, title {_TEXT}, title_rank bigint NOT NULL, titled_at {_TEXT}
);
{_CLUES};
{_TAGS};
DROP INDEX aliases_by_drawer;
UPDATE bookmarks SET signature = '', resume = '' WHERE kind = 'transcript'
"""

# MIGRATIONS[n] takes a palace from format n to format n + 1.
MIGRATIONS = [_FORMAT_1, _FORMAT_2]

KEPT_TABLES = (
    "drawers",
    "threads",
    "wings",
    "facts",
    "tunnels",
    "tombstones",
    "aliases",
    "bookmarks",
    "named_values",
    "conversations",
)
DERIVED_TABLES = ("passages", "dropped_passages", "keywords", "vector_models", "vectors", "sketches", "clues", "tags")

# Every look-up reads the whole of GIN's list of pending entries, so that is kept short.
# Each model's HNSW index is made with its first vectors, when their width is known.
DERIVED_SCHEMA = f"""
{_CLUES};
{_TAGS};
CREATE TABLE passages (
    num bigint PRIMARY KEY, drawer bigint NOT NULL, start integer NOT NULL, stop integer NOT NULL,
    wants_vector smallint NOT NULL, card bytea NOT NULL
);
CREATE INDEX passages_by_drawer ON passages (drawer);
CREATE TABLE dropped_passages (serial bigint PRIMARY KEY, passage bigint NOT NULL);
CREATE TABLE keywords (passage bigint PRIMARY KEY, tokens tsvector NOT NULL);
CREATE INDEX keywords_by_token ON keywords USING gin (tokens) WITH (gin_pending_list_limit = 256);
CREATE TABLE vector_models (num bigint PRIMARY KEY, name {_TEXT} UNIQUE);
CREATE TABLE vectors (slot bigint PRIMARY KEY, data bytea NOT NULL);
CREATE TABLE sketches (slot bigint PRIMARY KEY, data bytea NOT NULL);
"""
