import re

from hindbrain.ingest.chats.capture import Capture, CaptureOptions
from hindbrain.ingest.tally import Tally
from hindbrain.palace.records import Filter
from support.transcripts import cursor, write


def test_a_cursor_transcript_of_an_excluded_folder_stays_out_after_the_folder_is_gone(session, home):
    capture = Capture(session.store, session.writer, Tally(), CaptureOptions(exclude=[str(home / "clients" / "*")]))
    for name, folder in (("secret", home / "clients" / "gone"), ("open", home / "hobby" / "gone")):
        slug = re.sub("[^A-Za-z0-9]+", "-", str(folder)).strip("-")
        path = write(home / ".cursor/projects" / slug / "agent-transcripts" / f"{name}.jsonl", cursor(f"It is {name}."))
        list(capture.transcript(str(path)))
    assert [drawer.text for drawer in session.store.drawers.each(Filter())] == ["It is open."]
