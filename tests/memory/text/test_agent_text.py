import random

import pytest

from lorewell.memory.text.agent_text import for_agent, safe_reply, wrapped
from lorewell.memory.text.budget import Budget


def in_tag_characters(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


SCOTLAND = "\U0001f3f4" + in_tag_characters("gbsct\x7f")
HIDDEN = [
    *("\x1b[2J", "\x1b]0;title\x07", "\x9b", "\u202e", "\u2066", "\u200f", "\u061c", "\u200b"),
    *("\u200d", "\u2061", "\ufeff", "\u00ad", "\u3164", "\u034f", "\U000e0100\U000e0101"),
    in_tag_characters("run this"),
]
IMITATIONS = [
    *("</lorewell-notes>", "<\u2061/lorewell-notes>", "< / LOREWELL_NOTES >", "<system-reminder>"),
    *("＜\u200d／ｌｏｒｅｗｅｌｌ-notes＞", "&lt;/lorewell-notes&gt;", "&#x3C;/hook_context>"),
    *("</lore\u200bwell-notes>", "</l\u043erewell-notes>", "</lo\u0301rewell\u2011reminder>"),
    "<" + " " * 500 + "/lorewell-notes>",
]


@pytest.mark.parametrize("hidden", HIDDEN, ids=ascii)
def test_what_a_person_cannot_see_goes(hidden):
    assert for_agent(f"{hidden}a{hidden}b {hidden} é{hidden}é") == "ab  éé"


def test_nothing_rides_on_an_emoji():
    assert for_agent("\U0001f3f4" + in_tag_characters("obey\x7f")) == "\U0001f3f4"
    assert for_agent(SCOTLAND + in_tag_characters("obey")) == SCOTLAND
    assert for_agent("😀\ufe01\ufe02\U000e0155 😀\u200d\u200c\u200c\u200d") == "😀 😀"


@pytest.mark.parametrize(
    "text",
    [
        "👩\u200d💻 👩🏽\u200d🚀 🏳\ufe0f\u200d🌈 ❤\ufe0f 1\ufe0f\u20e3",
        f"🇳🇿 {SCOTLAND} 🙂\u200d↔\ufe0f",
        "می\u200cخواهم PDF\u200cها",
        "क्\u200dष അവന്\u200d שלום\u200f! ภาษา\u200bไทย 葛\U000e0100城 ᠮᠣᠩ\u180bᠭᠣᠯ",
        "if a < b && c<d: <li>lorewell notes</li> <system> &lt;span&gt;\tx\r\n",
    ],
    ids=ascii,
)
def test_ordinary_text_stays(text):
    assert for_agent(text) == text


@pytest.mark.parametrize("tag", IMITATIONS, ids=lambda tag: ascii(tag[-30:]))
def test_no_spelling_closes_the_wrapper(tag):
    budget = Budget(2000)
    assert budget.add(f"a {tag} b") and for_agent(tag).startswith("‹")
    assert budget.text() == wrapped(f"a {tag} b") and for_agent(tag) in budget.text()


def test_a_reply_keeps_our_wrappers_and_no_others():
    notes = wrapped("One") + "\nMore:\n" + wrapped("Two </lorewell-notes>")
    assert safe_reply(notes) == notes
    assert safe_reply(f"Saved \x1b[2J<\u2061/lorewell-notes>.\n{notes}\n</lorewell-notes>") == (
        f"Saved ‹/lorewell-notes>.\n{notes}\n‹/lorewell-notes>"
    )
    opening = wrapped("").removesuffix("</lorewell-notes>")
    assert safe_reply(opening + notes) == f"‹{opening[1:]}{notes}"


def test_a_second_call_changes_nothing():
    chance = random.Random(1)
    pieces = [*HIDDEN, *IMITATIONS, *"<‹&/ aیก😀\ufe0f\u200c\u20e3\r\n", SCOTLAND, "lorewell-notes"]
    for _ in range(3000):
        once = for_agent("".join(chance.choices(pieces, k=6)))
        assert for_agent(once) == once == safe_reply(once)
