import random
import re

import pytest

from lorewell.memory.pages import additions, updates
from lorewell.memory.search import reader
from lorewell.memory.text.redaction import Redactor, redactor_for
from lorewell_indexer.errors import Invalid
from redaction_samples import samples
from support import git, write

# Made up, and put together here so that no scanner takes this file for a leak.
TAIL = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        *(
            ("key {} here", prefix + TAIL)
            for prefix in ("ghp_", "sk-", "sk-ant-api03-", "sk_live_")
        ),
        *(("({})", prefix + TAIL) for prefix in ("xoxb-", "glpat-", "AIza", "npm_", "github_pat_")),
        ("id {}", "AKIA" + "IOSFODNN7EXAMPLE"),
        ("jwt {}", f"eyJ{TAIL}.eyJ{TAIL}.{TAIL}"),
        ("postgres://app:{}@db.internal/shop", "hunter2"),
        ("https://app:{}@host", "p@ss!word"),
        ("redis://:{}@host", "swordfish"),
        ("Authorization: Bearer {}", TAIL),
        ("DB_PASSWORD={}", "swordfish"),
        ("export AWS_SECRET_ACCESS_KEY={}", "wJalr/K7MDENG+bPxRfi"),
        ('{{"api_key": "{}"}}', "plain words"),
        ("password: {}", "hunter2!"),
        ("clientSecret = '{}'", "abcd"),
        ("curl 'https://h/x?access_token={}&a=1'", TAIL),
        ("mysql --password {}", "hunter2"),
        *((form, "swordfish") for form in ("mysql -p{}", "curl -u a:{}", "sshpass -p {} ssh h")),
        *((form, "swordfish") for form in ("redis-cli -a {}", "x --password '{}'", "a=b;Pwd={};")),
        *((form, "swordfish") for form in ("x --client-secret {}", "DB_PASSWORD_PROD={}")),
        *((form, "swordfish") for form in ("WITH PASSWORD '{}'", 'api_key: str = "{}"')),
        *((form, "swordfish") for form in ("os.environ['API_KEY'] = '{}'", "**Password:** {}")),
        *((form, TAIL[:14]) for form in ("API key: {}", "STRIPE_KEY={}", "X-Api-Key: {}")),
        *(("DB_PASSWORD={}", value) for value in ("$uperS3cret", "walrus&marmot", TAIL * 30)),
        *(("see {}", prefix + TAIL) for prefix in ("hvs.", "dckr_pat_", "ATATT3", "123456789:AA")),
        ("see {}", "dapi" + "0a1b" * 8),
        ("see {}", f"M{TAIL[:23]}.{TAIL[:6]}.{TAIL}"),
        ("https://a.example.com/b?sv=2022-11-02&sig={}", TAIL + "%3D"),
        *((form, "hunter2!") for form in ("SITE_SECRET={}", "max token={}", "max\n token: {}")),
        ("İİİ password: {}", "hunter2!"),
        ("| User | Password |\r\n|-|-|\r\n| ann | {} |\r\n", "hunter2!"),
        ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----\nafter", TAIL),
        ("-----BEGIN PRIVATE KEY-----\n{}", TAIL),
    ],
)
def test_secrets_go(template, secret):
    redacted = Redactor()(template.format(secret))
    assert secret not in redacted and secret[-5:] not in redacted
    assert "[REDACTED:" in redacted
    assert Redactor()(redacted) == redacted


@pytest.mark.parametrize(
    "text",
    [
        "commit 3f786850e387550fdab836ed7e6dc881de23001b, id 550e8400-e29b-41d4-a716-446655440000",
        "token = get_token(user)",
        "password = request.form.password",
        'api_key = os.environ["API_KEY"]',
        "def login(password: string, token: Optional[str] = None):",
        "if (token === expected) return token;",
        "connect(password=password, token=self.token)",
        "DB_PASSWORD=$DB_PASSWORD API_KEY=${KEY} TOKEN=<token> SECRET=your-secret-here",
        "max_tokens = 4096000",
        *('credentials: "include"', "max_token: 100000", 'token: "string"', "Token: ERC-20"),
        *("private_key: ~/.ssh/id_ed25519", "token: https://example.com/oauth2/token"),
        "The token: rotate it monthly. Bearer authentication is used.",
        "git@example.com:acme/shop.git ssh://git@host:22/x http://localhost:8080/@me",
        "task-runner-with-a-long-name-v2-final and sk-learn",
        "👩‍💻 می‌خواهم\ttabs\r\n",
    ],
)
def test_ordinary_text_and_code_stay(text):
    assert Redactor()(text) == text


def test_only_the_secret_goes():
    text = "mysql -uapp -pwalrus42 shop && curl 'h/?api_key=a1b2c3d4&page=2'; f(token=a1b2c3d4)"
    assert Redactor()(text).replace("[REDACTED:secret]", "X") == (
        "mysql -uapp -pX shop && curl 'h/?api_key=X&page=2'; f(token=X)"
    )


@pytest.mark.parametrize(
    "form",
    [
        '{"name":"DB_PASSWORD","value":"«walrus-tundra-7»"}',
        '{"ParameterKey": "DBPassword", "ParameterValue": "«Walrus42!»"}',
        "SMTP_PASS=«qwhd efgk ijzl mnxp»\nSMTP_PORT=587",
        "MNEMONIC=«ship this copper marmot when velvet harbor tundra pickle dragon meadow falcon»",
        "Seed phrase: «ship copper marmot velvet harbor tundra pickle dragon meadow oak elm fir»",
        "passphrase: «correct horse battery staple»",
        "login with admin / «Walrus42!»",
        "Sign in as ann with «walrus4242».",
        "https://mainnet.example.com/v3/«a0f374a44a50fbcecd300096b9aeac40»",
        "Пароль от админки: «Marmot1435@»",
        "数据库密码是«Meadow#walrus1322»，请帮我连接一下。",
        "$ terraform output -raw db_password\n«PCVjLzH0uzcbMvXZ»",
        "PGPASSWORD=«swordfish» psql shop now",
        "password: must be at least twelve characters",
        "git diff 368750cee35f31935640a34ad199e889fc60f1a8 -- internal/auth",
    ],
)
def test_phrases_pairs_and_values_near_a_word_for_a_secret(form):
    redacted = Redactor()(re.sub("[«»]", "", form))
    assert re.sub(r"\[REDACTED:[a-z]+\]", "X", redacted) == re.sub("«.*»", "X", form)


def test_the_forms_that_the_rules_were_made_for_keep_their_rates():
    caught = [sample.is_caught(Redactor()(sample.text)) for sample in samples("secrets", 3)]
    spared = [Redactor()(sample.text) == sample.text for sample in samples("look_alikes", 3)]
    assert sum(caught) / len(caught) > 0.975 and sum(spared) / len(spared) > 0.99


def test_redacting_twice_changes_nothing():
    chance = random.Random(1)
    texts = [sample.text for name in ("secrets", "look_alikes") for sample in samples(name, 1)]
    texts += ["<private>", "</private>", "`", "\x1b[0m", "\u200b", "[REDACTED:token]", '"']
    redact = redactor_for((r"[A-Z]{8}",), (), True)
    for _ in range(1000):
        pieces = (text[chance.choice([0, 0, 5]) :] for text in chance.choices(texts, k=3))
        once = redact(chance.choice(["", " ", "\n"]).join(pieces))
        assert redact(once) == once


def test_escapes_and_hidden_characters_go_and_hide_nothing():
    text = f"\x1b[31mred\x1b[0m \x1b]0;title\x07\u202eevil\u2066 gh\u200bp_{TAIL}\0"
    assert Redactor()(text) == "red evil [REDACTED:token]"


def test_nothing_secret_reaches_a_file_the_index_or_git(memory, home):
    secret = "ghp_" + TAIL
    agent = memory.acting(kind="agent")
    fields = {"description": secret, "tags": [secret]}
    page = additions.add(agent, f"Use {secret}", secret, fields=fields, reason=secret)
    updates.edit(agent, page.path, append=secret, fields={"password": "hunter2hunter2"})
    stored = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    stored += git(memory.wiki.root, "log", "-p").encode()
    assert TAIL.lower().encode() not in stored.lower() and b"hunter2" not in stored
    assert page.redactions == 4


def test_custom_patterns_the_allow_list_and_opting_out(memory):
    home, token = memory.wiki.home, "ghp_" + TAIL
    write(home, {"config.toml": "[redaction]\npatterns = ['ACME-\\d+']\nallow = ['^ghp_a1B2']"})
    additions.add(memory.next_request(), "A", f"ACME-42 {token}")
    assert reader.read(memory, "A").body == f"[REDACTED:custom] {token}\n"
    updates.edit(memory, "projects/shop/_project.md", fields={"redact": "false"})
    assert memory.next_request().redact("ACME-42\x1b[0m") == "ACME-42"
    write(home, {"config.toml": "[redaction]\npatterns = ['(']"})
    with pytest.raises(Invalid, match="regular expression"):
        memory.next_request().redact("x")


def test_a_header_holds_no_secret_as_a_key_or_in_a_list(memory):
    with pytest.raises(Invalid, match="key looks like a secret"):
        additions.add(memory, "A", "Text.", fields={"ghp_" + TAIL: "x"})
    assert additions.add(memory, "B", "Text.", fields={"password": ["hunter2!"]}).redactions == 1
