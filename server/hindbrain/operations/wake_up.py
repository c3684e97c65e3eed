from hindbrain.operations.session import Reply, Session
from hindbrain.recall.brief import wake_up_brief


def wake_up(session: Session, wing: str = "") -> Reply:
    (wing,) = session.wings_to_read(wing) or (session.project_wing(),)
    brief = wake_up_brief(session.store, wing, heading=f"Wing: {wing}" if wing else "")
    if not brief:
        nothing = f"Nothing is known of the wing {wing} yet. `hindbrain mine` takes in past conversations."
        brief = nothing if wing else "This folder is in no project. Name a wing with --wing."
    return {"wing": wing, "brief": brief}
