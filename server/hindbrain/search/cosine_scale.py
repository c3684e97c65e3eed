"""Puts any model's cosines on the default model's scale, for which every threshold was chosen.

Models differ widely: E5 gives unrelated texts 0.75, and the default gives them 0.05. So a model is shown a few
questions and answers, and its cosines are mapped to those that the default gives the same pairs.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# All are about one project, as a palace's are: models differ most in how close they put two texts on one subject.
_PAIRS = (
    ("why did the billing deploy fail", "The billing deploy stopped because helm could not pull the worker's image."),
    (
        "why are invoices kept in postgres",
        "We store invoices in Postgres, as a payment and its invoice commit together.",
    ),
    ("when does a checkout token expire", "`verifyToken` rejects a checkout JWT after an hour, and the payment fails."),
    ("what made the refund test flaky", "`test_refund` shared a Stripe mock with the invoice tests, and raced in CI."),
    ("backoff for payment webhook retries", "The worker retries a failed webhook five times, doubling the backoff."),
    ("where does the billing worker log", "Each billing worker writes failed payments to /var/log/billing as JSON."),
    (
        "memory leak in the invoice cache",
        "The invoice cache never evicted PDFs. With an LRU limit, the worker is flat.",
    ),
    ("how do we avoid charging twice", "Each payment request to Stripe has an idempotency key, so a retry is safe."),
    (
        "why is the invoices endpoint slow",
        "`GET /invoices` ran one Postgres query per payment. A join cut it to 80 ms.",
    ),
    ("what does refund --dry-run skip", "With `--dry-run`, the CLI lists the refunds and makes no call to Stripe."),
    ("how is tax rounded on an invoice", "Tax is rounded for each invoice line, in cents, to match Stripe's totals."),
    ("how are webhook signatures checked", "The handler compares Stripe's HMAC header before it parses the webhook."),
)
_OFF_TOPIC = (
    "The dentist called, so I moved my check-up to Thursday at half past three.",
    "On our trip to Lisbon we grilled sardines most evenings.",
    "The shader draws each sprite twice when the window is resized.",
)
DEFAULT_ANCHORS = (0.072, 0.399, 0.584)  # What `measure` finds for the default model.

Floats = NDArray[np.float32]
Embed = Callable[[str], Floats]


class Scale(NamedTuple):
    anchors: tuple[float, ...] = DEFAULT_ANCHORS

    def of(self, cosines: Floats) -> Floats:
        """Linear between the anchors, so the order never changes."""
        if self.anchors == DEFAULT_ANCHORS:
            return cosines
        return np.interp(cosines, (-1, *self.anchors, 1), (-1, *DEFAULT_ANCHORS, 1)).astype(np.float32)


def measure(embed_query: Embed, embed_passage: Embed) -> Scale:
    """The mean cosine of a question with a text on another subject, with the closest wrong answer, and with its own."""
    questions = [embed_query(question) for question, _ in _PAIRS]
    answers, off_topic = (
        np.einsum("ik,jk->ij", questions, [embed_passage(text) for text in texts])
        for texts in ([answer for _, answer in _PAIRS], _OFF_TOPIC)
    )
    closest_wrong = np.where(np.eye(len(_PAIRS)), -1, answers).max(axis=1)
    return Scale(tuple(sorted(float(each.mean()) for each in (off_topic, closest_wrong, answers.diagonal()))))
