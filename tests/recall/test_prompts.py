"""Prompts as people type them, against a history of several decisions."""

import pytest

from support.hook_runs import ask, earlier
from support.transcripts import assistant, run

HISTORY = [
    ("Should the job queue be Redis or SQS?", "Let's go with SQS for the job queue, since we already run on AWS."),
    ("Store all timestamps in UTC from now on, never local time.", "Understood. I converted the three columns."),
    ("We dropped Tailwind because the designers want plain CSS modules.", "Removed it from the build."),
    ("How long should sessions last?", "We agreed on a session timeout of 30 minutes, as the auditors require."),
    ("Fix the typo in the README", "Fixed the typo in the second paragraph of the README."),
    ("Add a test for the login form", "Added a test for the login form, and it passes."),
]
VAGUE = "I forget, which queue did we end up going with"
WANTED = {
    "what did we pick for the job queue?": "SQS",
    "why SQS and not Redis again?": "SQS",
    "Why are we using SQS?": "SQS",
    "remind me why we dropped tailwind": "designers",
    "Why was Tailwind dropped?": "designers",
    "what was the reason for dropping Tailwind?": "designers",
    "What's our session timeout?": "30 minutes",
    "what did I say about timestamps?": "UTC",
    "Do we store timestamps in UTC or local time?": "UTC",
    "didn't we agree on a session timeout?": "30 minutes",
    VAGUE: "SQS",
}
UNRELATED = [
    "Write a Rust CLI that resizes images",
    "how do we add a dark mode?",
    "What did we decide about the mobile app?",
    "Why is the build so slow?",
    "why was the login slow?",
    "Add a test for the signup form",
    "Fix the typo in the changelog",
    "What is Redis?",
    "run the tests and commit",
    "What's our plan?",
    "Why does the session crash on Safari?",
]


@pytest.mark.parametrize("chatter", [0, 300])
def test_questions_about_the_past_are_answered_and_other_prompts_are_not(chatter):
    for number, steps in enumerate(HISTORY):
        earlier(*steps, name=f"old{number}")
    topics = ["job", "queue", "session", "build", "login"]
    earlier("Hello.", *(f"Renamed item {n} in the {topics[n % 5]} folder." for n in range(chatter)), name="chatter")
    missed = [text for at, text in enumerate(WANTED) if WANTED[text] not in ask(text, name=f"a{at}")]
    wrong = [text for at, text in enumerate(UNRELATED) if ask(text, name=f"b{at}")]
    assert wrong == []
    # One word that sixty later messages also hold is too little to go by.
    assert set(missed) <= ({VAGUE} if chatter else set())


TASK = "The ferry manifest upload stalls at the harbour gateway"
FINDING = (
    "The harbour gateway drops any manifest over two megabytes without a reply, which looks like a stall."
    " Sending it in chunks of one megabyte gets through, and the limit cannot be raised from our side."
)
NARRATION = "Let me look at why the ferry manifest upload stalls at the harbour gateway."


@pytest.mark.parametrize("prompt", [TASK, "Why was the ferry manifest upload stalling at the gateway?"])
def test_the_conclusion_is_given_in_place_of_narration(prompt):
    earlier("Have a look.", NARRATION, *(run(f"probe {n}") for n in range(40)), assistant(FINDING))
    context = ask(prompt)
    assert "chunks of one megabyte" in context and "Let me" not in context


@pytest.mark.parametrize("ending", [(), (run("ls"),), (assistant(FINDING), run("ls")), (assistant("Done."),)])
def test_a_turn_that_concluded_nothing_is_not_offered(ending):
    earlier(TASK, NARRATION, *ending)
    assert ask(TASK) == ""


def test_a_follow_up_gets_silence_unless_it_asks_to_remember():
    earlier(TASK, FINDING)
    earlier("Read the log.", "It shows a ferry manifest upload that stalls at the harbour gateway.", name="now")
    assert ask(TASK) == ask("Why was the manifest stalling at the gateway?") == ""
    assert "two megabytes" in ask("Remind me why the manifest stalls at the harbour gateway")


def test_a_prompt_that_its_host_has_already_written_is_no_follow_up():
    earlier(TASK, FINDING)
    earlier(TASK, name="now")
    assert "two megabytes" in ask(TASK)


def test_a_pasted_reply_is_not_echoed():
    earlier(TASK, f"{FINDING} {FINDING.upper()}")
    assert ask(f"Another agent told me this: {FINDING}") == ""


def test_a_sentence_that_the_prompt_holds_is_left_out():
    earlier("Have a look.", f"{TASK}. {FINDING}")
    context = ask(TASK)
    assert "two megabytes" in context and TASK not in context


def test_a_daily_chore_does_not_bring_the_last_one():
    chore = "Rebase onto the latest main and fix the conflict"
    earlier(chore, f"The rebase onto main had one conflict. {FINDING}")
    assert ask(chore) == ""


def test_stray_words_are_no_subject_but_a_name_in_code_is():
    earlier("Have a look.", f"There are pros and cons to a retry in sendManifest. {FINDING}")
    earlier("Hello.", *(f"Retry {n} passed." for n in range(12)), name="chatter")
    assert ask("List the pros and cons of a retry for thumbnails") == ""
    assert "two megabytes" in ask("Put a retry in sendManifest for thumbnails")


def test_a_finding_copied_from_a_review_does_not_bring_the_review():
    earlier("Review it.", f"sendManifest ignores a timeout at ferry.py:84. {FINDING}")
    assert ask("Handle the timeout that sendManifest ignores at ferry.py:84") == ""
    assert "two megabytes" in ask("Handle the timeout that sendManifest ignores")


def test_an_emoji_is_no_subject():
    earlier("We keep the old logo because everyone likes it 😅", "Noted.")
    assert ask("What do we use Name for? 😅") == ""


def test_a_question_in_the_present_tense_needs_more_in_the_middle_of_a_conversation():
    earlier("Have a look.", FINDING)
    earlier("Read the log.", "It is empty.", name="now")
    assert ask("Do we drop any manifest at the harbour gateway on Sundays?") == ""
    assert "two megabytes" in ask("Do we drop any manifest at the harbour gateway on Sundays?", name="fresh")
    assert "two megabytes" in ask("Did we drop any manifest at the harbour gateway on Sundays?")
