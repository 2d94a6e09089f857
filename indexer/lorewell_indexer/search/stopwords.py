"""English words that say little about what a query is after. They are indexed all the same.

Negated verbs are not among them: "don't retry" is not "retry".
"""

_WORDS = """
a about above after again against all also am an and any anything are as at be because been before
being below between both but by can could did do does doing down during each else ever few for from
further had has have having he her here hers herself him himself his how i if im in into is it its
itself ive just let lets many may me might more most much must my myself no nor not now of off on
once only or other our ours ourselves out over own please same shall she should so some something
such than that the their theirs them themselves then there these they theyre this those through to
too under until up us very was we were weve what when where whether which while who whom whose why
will with would you youre your yours yourself yourselves youve
"""
STOP_WORDS = frozenset(_WORDS.split())
