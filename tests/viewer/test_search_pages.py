from hindbrain.operations.notes import add_drawer
from support.transcripts import user
from support.viewers import hits, talk


def test_search_filters_by_wing_kind_and_days_and_finds_half_a_word(session, home, client):
    talk(session, home, user("The cormorant dives."), start="2025-03-04T23:00:00Z")
    add_drawer(session, "A cormorant nests.", "birds")
    queries = ["", "&wing=birds", "&kind=message", "&since=2025-03-04&until=2025-03-04", "&until=2025-03-03"]
    assert [len(hits(client, f"q=cormorant{query}")) for query in queries] == [2, 1, 1, 1, 0]
    assert "<mark>cormo</mark>rant" in client.get("/search?q=cormo&live=1").text
