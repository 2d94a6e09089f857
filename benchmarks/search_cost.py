"""What a call of memory_search costs, and how often a page that answers is in it.

DATA is that of long_queries.py. A token is taken as four characters.
"""

import re
from statistics import mean

from long_queries import cases, run
from lorewell.mcp.search_tools import memory_search
from quality import by_wiki, open_wiki, percent

SETS = ("prompts-shop-web", "locomo", "cosqa")
CHARS_PER_TOKEN = 4
_PAGE_NUMBER = re.compile(r"^## .*projects/set/p(\d+)\.md\)$", re.MULTILINE)


def sets(data):
    long = cases(data)
    short = {name: by_wiki(data / "retrieval" / name) for name in SETS}
    return short | {"foam": long["foam"]}


def costs(work, wikis, mode):
    tokens, counts, answered = [], [], []
    for name, pages, queries in wikis:
        memory = open_wiki(work, name, pages, mode)
        for query in (query for query in queries if query["relevant"]):
            text = memory_search(memory, query["text"])
            given = {pages[int(number)]["id"] for number in _PAGE_NUMBER.findall(text)}
            tokens.append(len(text) / CHARS_PER_TOKEN)
            counts.append(len(given))
            answered.append(not given.isdisjoint(query["relevant"]))
    return f"tokens {mean(tokens):5.0f}  hits {mean(counts):.1f}  answered {percent(answered)}"


if __name__ == "__main__":
    run(__doc__, sets, costs)
