"""English words that stand for each other, and that a stemmer cannot bring together."""

import re
from functools import cache

from lorewell_indexer.search.analysis import stems

_IRREGULAR = """
begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught
child/children choose/chose/chosen come/came draw/drew/drawn drive/drove/driven eat/ate/eaten
fall/fell/fallen feel/felt find/found fly/flew/flown forget/forgot/forgotten freeze/froze/frozen
get/got/gotten give/gave/given go/went/gone grow/grew/grown hang/hung hear/heard hide/hid/hidden
hold/held index/indices keep/kept know/knew/known lead/led lose/lost make/made matrix/matrices
mean/meant meet/met overwrite/overwrote/overwritten pay/paid person/people rebuild/rebuilt
rewrite/rewrote/rewritten run/ran say/said see/saw/seen sell/sold send/sent show/shown sing/sang
sit/sat sleep/slept speak/spoke/spoken spend/spent stand/stood stick/stuck take/took/taken
teach/taught tell/told think/thought throw/threw/thrown understand/understood wake/woke
wear/wore win/won write/wrote/written
"""
_ABBREVIATED = """
address/addr administrator/admin application/app argument/arg array/arr asynchronous/async
attribute/attr authentication/auth authorization/auth average/avg binary/bin boolean/bool
buffer/buf calculate/calc certificate/cert character/char column/col command/cmd
configuration/config/conf/cfg connection/conn context/ctx database/db dataframe/df delete/del
dependency/dep destination/dest/dst development/dev dictionary/dict difference/diff
directory/dir/folder document/doc documentation/docs element/elem environment/env error/err
execute/exec expression/expr extension/ext function/func/fn identifier/id image/img index/idx
information/info initialize/init integer/int javascript/js kubernetes/k8s length/len library/lib
maximum/max memory/mem message/msg minimum/min number/num object/obj package/pkg parameter/param
password/passwd postgresql/postgres previous/prev production/prod reference/ref repository/repo
request/req response/resp sequence/seq source/src specification/spec statistics/stats string/str
synchronize/sync temporary/temp/tmp typescript/ts utility/util value/val variable/var vector/vec
"""
_BRITISH = """
artefact/artifact behaviour/behavior catalogue/catalog centre/center colour/color defence/defense
dialogue/dialog favour/favor favourite/favorite flavour/flavor grey/gray honour/honor labour/labor
licence/license litre/liter metre/meter neighbour/neighbor practise/practice programme/program
"""
_ISE_OR_IZE = re.compile(r"(?<=\w{3}[iy])[sz](?=(?:e[dsr]?|ers|ing|able|ations?)$)")
_NUMBERS = """
2/two 3/three 4/four 5/five 6/six 7/seven 8/eight 9/nine 10/ten 12/twelve 20/twenty 30/thirty
1st/first 3rd/third
"""
_SYNONYMS = """
add/append/insert allow/permit average/mean big/large/huge bug/defect/fault calculate/compute
change/modify/update/alter check/verify/validate choose/select/pick convert/transform/cast
copy/clone/duplicate crash/panic create/make/generate deploy/release/ship disable/deactivate
empty/blank enable/activate end/finish/complete error/exception/failure fast/quick
find/search/locate/lookup fix/repair flaky/intermittent forbid/ban/disallow/prohibit
get/fetch/retrieve/obtain hang/freeze/stall image/picture/photo item/element/entry
join/merge/combine/concatenate limit/cap/quota login/signin outdated/stale/obsolete
prevent/avoid price/cost remove/delete/drop/erase run/execute/invoke save/store/persist
secret/credential show/display/print size/length slow/sluggish/laggy small/tiny
start/begin/launch stop/halt/terminate/kill undo/revert/rollback upgrade/bump
"""


def equivalents(word: str) -> list[str]:
    """The tokens of the word's spellings, its own among them."""
    overseas = _ISE_OR_IZE.sub(lambda letter: "z" if letter[0] == "s" else "s", word)
    tokens = stems([word, overseas])
    listed = _others(_IRREGULAR, _ABBREVIATED, _BRITISH, _NUMBERS)
    return [*tokens, *(other for known in tokens for other in listed.get(known, ()))]


def synonyms(token: str) -> list[str]:
    """Other words that mean nearly the same in notes about software."""
    return _others(_SYNONYMS).get(token, [])


@cache
def _others(*tables: str) -> dict[str, list[str]]:
    groups: dict[str, set[str]] = {}
    for group in "".join(tables).split():
        tokens = stems(group.split("/"))
        for token in tokens:
            groups.setdefault(token, set()).update(tokens)
    return {token: sorted(group - {token}) for token, group in groups.items()}
