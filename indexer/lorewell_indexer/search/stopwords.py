"""English words that say little about what a query is after. They are indexed all the same."""

_WORDS = """
a about above after again against all also am an and any anything are arent as at be because been
before being below between both but by can cannot cant could couldnt did didnt do does doesnt
doing dont down during each else ever few for from further had hadnt has hasnt have havent having
he her here hers herself him himself his how i if im in into is isnt it its itself ive just let
lets many may me might more most much must my myself no nor not now of off on once only or other
our ours ourselves out over own please same shall she should shouldnt so some something such than
that the their theirs them themselves then there these they theyre this those through to too under
until up us very was wasnt we were werent weve what when where whether which while who whom whose
why will with wont would wouldnt you youre your yours yourself yourselves youve
"""
STOP_WORDS = frozenset(_WORDS.split())
