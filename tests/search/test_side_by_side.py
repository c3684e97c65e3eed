from concurrent.futures import ThreadPoolExecutor

from hindbrain.base.settings import load_settings
from hindbrain.operations.notes import add_drawer
from hindbrain.operations.session import Palace, Session
from support.commands import texts_found

SUBJECTS = {"walrus": "arctic", "camel": "desert", "parrot": "jungle", "salmon": "river"}
ROUNDS = 8


def test_searches_beside_writes_find_all_that_was_stored_before_them_and_nothing_else(model, location):
    def write_and_search(animal):
        session, stored = Session(palace), set()
        for number in range(ROUNDS):
            text = f"The {animal} was seen at post {number}."
            added = add_drawer(session, text, wing=SUBJECTS[animal])
            stored.add(text)
            if number % 3 == 2:
                session.store.drawers.remove([added["drawer_id"]])
                stored.remove(text)
            assert set(texts_found(session, "post", wing=SUBJECTS[animal], limit=20)) == stored
            assert set(texts_found(session, animal, limit=len(stored))) == stored

    with Palace(load_settings(location)) as palace, ThreadPoolExecutor(len(SUBJECTS)) as pool:
        list(pool.map(write_and_search, SUBJECTS))
