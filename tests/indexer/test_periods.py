from datetime import UTC, datetime

import pytest

from lorewell_indexer.search.periods import named_periods

NOW = datetime(2026, 8, 20, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "text",
    [
        *("TLS 1.3 may break", "step 3 may fail", "HTTP/2 May Break", "utf-8 may", "we may march"),
        *("may 2.5 work", "dec 10%", "march 1,000 steps", "port 8080 may close"),
        *("batch of 2000 rows", "a timeout of 2000", "in 2000 ms", "in 2048 KB", "in 2048-bit RSA"),
        *("during 2000 iterations", "date.today()", "is_today", "this monthly job"),
    ],
)
def test_numbers_and_words_that_only_look_like_dates(text):
    assert named_periods(text, NOW) == []


@pytest.mark.parametrize(
    ("text", "first_day", "days"),
    [
        *(
            (text, "2026-05-03", 1)
            for text in ("3 May", "3 may", "may 3", "May 3rd.", "3rd may we")
        ),
        ("on 3 may we met", "2026-05-03", 1),
        ("the 3 May release", "2026-05-03", 1),
        ("3 may 2024 notes", "2024-05-03", 1),
        ("December 1,2023", "2023-12-01", 1),
        ("the 9th of Dec", "2025-12-09", 1),
        ("v1.3 May 2024", "2024-05-01", 31),
        *((text, "2023-01-01", 365) for text in ("in 2023?", "in 2023 was", "the summer of 2023")),
        ("what broke today?", "2026-08-19", 1),
    ],
)
def test_dates_as_people_type_them(text, first_day, days):
    [(start, end)] = named_periods(text, NOW)
    assert datetime.fromtimestamp(start, UTC).date().isoformat() == first_day
    assert end - start == days * 86_400
