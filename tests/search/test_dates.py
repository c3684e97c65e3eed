from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hindbrain.search.dates import named_periods

NOW = datetime(2025, 6, 18, 15, 30, tzinfo=UTC)  # A Wednesday.


def days(query):
    return [f"{period.start:%Y-%m-%d} {period.end:%Y-%m-%d}" for period in named_periods(query, NOW)]


NAMED = {
    "2025-03-04 2025-03-05": [
        "2025-03-04",
        "2025-03-04T10:00:00Z",
        "4 March 2025",
        "March 4th, 2025",
        "the 4th of march, 2025",
        "Mar. 4 2025",
    ],
    "2025-03-01 2025-04-01": ["2025-03", "March 2025", "last March", "three months ago", "March this year"],
    "2024-01-01 2025-01-01": ["in 2024", "last year", "a year ago"],
    "2023-05-01 2023-05-08": ["the first week of May 2023", "May 1-7, 2023", "between 1 and 7 May 2023"],
    "2023-05-25 2023-06-01": ["the last week of May 2023"],
    "2025-03-11 2025-03-21": ["mid-March 2025"],
    "2025-03-21 2025-04-01": ["late March 2025", "the end of March 2025"],
    "2024-06-01 2024-09-01": ["summer 2024", "last summer", "between June and August 2024"],
    "2024-03-01 2024-06-01": ["between March and May 2024", "from 2024-03-01 to 2024-05-31"],
    "2022-01-01 2024-01-01": ["between 2022 and 2023"],
    "2025-01-01 2025-04-01": ["Q1 2025", "last quarter"],
    "2025-06-18 2025-06-19": ["today", "this morning"],
    "2025-06-17 2025-06-18": ["yesterday", "last Tuesday", "on Tuesday"],
    "2025-06-11 2025-06-12": ["last Wednesday"],
    "2025-06-09 2025-06-16": ["last week", "the week of 11 June 2025"],
    "2025-06-14 2025-06-16": ["last weekend"],
    "2025-05-01 2025-06-01": ["last month"],
    "2025-06-15 2025-06-16": ["three days ago", "3 days ago"],
    "2025-06-01 2025-06-08": ["two weeks ago"],
    "2025-05-18 2025-06-19": ["the past month", "in the last month", "the last 31 days"],
}


@pytest.mark.parametrize(("words", "span"), [(words, span) for span, all_words in NAMED.items() for words in all_words])
def test_a_named_period_is_found(words, span):
    assert days(f"what broke {words}?") == [span]


def test_a_date_with_no_year_is_tried_in_each_of_the_last_ten():
    assert days("in May") == days("in may?") == [f"{year}-05-01 {year}-06-01" for year in range(2025, 2015, -1)]
    assert days("on 4 October") == [f"{year}-10-04 {year}-10-05" for year in range(2024, 2014, -1)]
    assert days("on 29 February") == [f"{year}-02-29 {year}-03-01" for year in (2024, 2020, 2016)]
    assert days("between November and February")[0] == "2024-11-01 2025-03-01"


def test_a_period_carries_the_words_that_named_it():
    periods = named_periods("Yesterday, or between 4 March\n2025 and 2025-04?", NOW)
    assert [period.words for period in periods] == ["Yesterday", "between 4 March\n2025 and 2025-04"]


def test_days_are_those_of_the_callers_time_zone():
    [today] = named_periods("today", NOW.astimezone(timezone(timedelta(hours=10))))
    assert today.start.isoformat() == "2025-06-18T14:00:00+00:00"


@pytest.mark.parametrize(
    "query",
    [
        "May I ask why this may fail, or why step 2 may hang",
        "logging in may be slow",
        "they march on; the 1st may fail",
        "version 2024.3.1, v2025-03, 1.2024-03-04 and lib-2024-03",
        "port 2024, on 2020, localhost:2023 or 10.0.3.7:2025",
        "in 2048 buckets, in 2000 ms",
        "beans in Spring Boot fall back",
        "what did April tell Jan about dec",
        "2025-13-01 or 2025-02-30",
        "the last day of the sprint",
    ],
)
def test_words_and_numbers_that_only_resemble_dates_name_nothing(query):
    assert named_periods(query, NOW) == []


WORDS = st.sampled_from(sorted({word for all_words in NAMED.values() for words in all_words for word in words.split()}))


@given(st.lists(WORDS | st.sampled_from(["0", "999", "years", "winter", "ſep"]) | st.text(max_size=4)).map(" ".join))
def test_any_query_gives_only_ordered_periods(query):
    for period in named_periods(query, NOW):
        assert period.start < period.end
        assert period.words in query
