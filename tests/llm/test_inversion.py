import pytest

from lorewell.llm.grounding import sentences_with
from lorewell.llm.inversion import inverts


@pytest.mark.parametrize(
    ("said", "faithful", "inverted"),
    [
        ("no, use pnpm", "Use pnpm, not npm.", "Do not use pnpm."),
        ("no use pnpm", "The package manager is pnpm.", "Avoid pnpm."),
        ("use pnpm not npm", "Use pnpm instead of npm.", "Use npm instead of pnpm."),
        ("Never use pip here", "pip is not allowed in this project.", "Always use pip."),
        ("pip is banned", "Do not install with pip.", "Install packages with pip."),
        ("dont squash when merging", "Don\u2019t squash merges.", "Squash when merging."),
        ("replace JWT with cookies", "JWT was replaced by cookies.", "Auth uses JWT."),
        ("we no longer ship Windows builds", "Windows builds are not shipped.", "We ship Windows."),
        ("keep the cache enabled", "The cache stays enabled.", "The cache is disabled."),
        ("don't use floats", "Use cents, because floats drift.", "Prices are floats."),
        ("commit with --no-verify", "Commits pass --no-verify.", "Never pass --no-verify."),
        ("migrate before deploying the api", "Migrate, then deploy.", "Migrate after api deploys."),
    ],
)
def test_an_inverted_claim_is_told_from_a_faithful_one(said, faithful, inverted):
    assert not inverts(faithful, said) and inverts(inverted, said)


@pytest.mark.parametrize(
    ("quotation", "found"),
    [
        ("use PIP", "Please don't use `pip` here."),
        ("dont use … is slow", "Please don't use `pip` here.\nIt is slow!"),
        ("here. It is", "Please don't use `pip` here.\nIt is slow!"),
        ("金額は整数", "この金額は整数です"),
        ("use pi", ""),
        ("is slow ... use pip", ""),
        ("...", ""),
    ],
)
def test_a_quotation_is_widened_to_its_sentences(quotation, found):
    source = "Hello.\n\nPlease don't use `pip` here. It is slow!\nこの金額は整数です"
    assert sentences_with(source, quotation) == found
