"""Passwords are hidden, while code and talk about passwords stay as they are."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.helpers import cases, contents
from vaultmem.redaction.credentials import redact

PASSWORD = "Xk7q" + "P2mZ9w"
TOKEN = "a8Fk3LmQ9z" * 3 + "Rt5Yp1"
CASES = cases("secrets")

HIDE = [
    "spring.datasource.password=<S>",
    "[db]\npassword = <S>\nport = 1",
    'password = "<S>"',
    'password: str = "<S>"',
    "$db = ['password' => '<S>'];",
    "SMTP_PASS=<S> ./send",
    "JWT_SECRET=<S>",
    "Server=db;User Id=sa;Password=<S>;Encrypt=true",
    "https://example.com/?user=me&pwd=<S>&x=1",
    "root:<S>@tcp(db:3306)/shop",
    '<property name="password" value="<S>"/>',
    "- name: DB_PASSWORD\n  value: <S>",
    "machine example.com login me password <S>",
    "//registry.example.org/:_authToken=<L>",
    "requirepass <S>",
    "mysqldump -h db \\\n  -u root -p'<S>' shop",
    'psql "host=db password=<S> user=app"',
    "redis-cli -h db -a <S> ping",
    "mongosh -u app -p <S>",
    "curl -s --user 'me:<S>' https://example.com",
    "wget --http-password <S> example.com",
    "sshpass -p <S> ssh -p 2222 me@host",
    "docker login -u me -p <S> example.com",
    "echo <S> | docker login -u me --password-stdin",
    r"net use Z: \\nas\team /user:corp\me <S>",
    r"net use \\nas\team <S> /user:me",
    'ConvertTo-SecureString "<S>" -AsPlainText -Force',
    '$env:PGPASSWORD = "<S>"',
    "ALTER ROLE app WITH PASSWORD '<S>';",
    "alter user a identified with mysql_native_password by '<S>';",
    "Set-Cookie: sid=<L>; Path=/; HttpOnly",
    "Cookie: theme=dark; a=<L>; b=<L>",
    "Authorization: Token <L>",
    "X-Api-Key: <S>",
    "https://oapi.dingtalk.com/robot/send?access_token=<L>",
    "https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=<L>",
    "https://hooks.slack.com/services/T0123ABCD/B0123ABCD/<L>",
    "https://discord.com/api/webhooks/123456789012345678/<L>",
    "https://api.telegram.org/bot123456789:<L>/sendMessage",
    "口令为“<S>”。",
    "账号admin密码<S>，记一下",
    "密码改成了 <S>",
    "**密码**：`<S>`",
    "**Password:** <S>",
    "The password for the staging db is <S>.",
    "I changed the password to **<S>**",
]
KEEP = [
    "connect(user=user, password=pw)",
    "self.password = password1",
    "password = getpass.getpass('Password: ')",
    "password = b64decode(raw)",
    "let token: Uint8Array",
    "token = oauth2_token",
    "password: Optional[str] = None",
    "  password: string;",
    "    password: SecretStr",
    "password: ${{ secrets.DB_PASSWORD }}",
    "password: process.env.DB_PASSWORD,",
    '"password": "<your password>"',
    '"password": "Enter your password"',
    'print("Password: " + password + "!")',
    "DB_PASSWORD=\nDB_PORT=543210",
    "PASSWORD_MIN_LENGTH=123456",
    "PWD=/home/me/app2",
    "--- PASS: TestLogin2 (0.00s)",
    'mysql -u root -p"$DB_PASSWORD" shop',
    "mysql -u root -p shop2026",
    "psql -p 5432 shop",
    "docker run -u 1000:1000 -p 8080:80 mongo",
    "Use the --password flag, or --password-stdin.",
    "Authorization: Bearer $TOKEN",
    "Cookie: theme=dark; lang=zh-CN",
    "The password is base64-encoded.",
    "密码是 bcrypt 加密的，密码用SHA256哈希",
    "密码是8-16位",
    "门禁密码是 7741",
]


def filled(case):
    return case.replace("<S>", PASSWORD).replace("<L>", TOKEN)


def without_labels(text):
    for label in ("password", "secret", "token"):
        text = text.replace(f"(redacted {label})", "<S>")
    return text


@pytest.mark.parametrize("case", CASES["hide"])
def test_a_secret_reaches_no_file(case, vm, chat, tmp_path):
    text = filled(case)
    chat.hear(text).run(text, text)
    chat.answer(text)
    vm.remember(text)
    everything = b"".join(path.encode() + content for path, content in contents(tmp_path).items()).lower()
    assert b"(redacted " in everything
    assert PASSWORD.lower().encode() not in everything
    assert TOKEN.lower().encode() not in everything


@pytest.mark.parametrize("text", CASES["keep"])
def test_code_and_talk_are_stored_unchanged(text, vm, chat, vault):
    chat.say(text)
    assert any(text.encode() in content for content in contents(vault).values())
    assert vm.remember(text).text == text


@pytest.mark.parametrize("case", CASES["hide"] + HIDE)
def test_only_the_secret_is_replaced_even_in_a_tool_call(case):
    text, expected = filled(case), case.replace("<L>", "<S>")
    for _ in range(3):
        assert without_labels(redact(text)) == expected
        text, expected = json.dumps({"command": text}), json.dumps({"command": expected})


@pytest.mark.parametrize(
    ("case", "password"),
    [
        ("门禁密码是 <S>。", "774120"),
        ("POSTGRES_PASSWORD=<S>", "postgres"),
        ("db:\n  password: <S>\n", "swordfish"),
        ("DB_PASSWORD=<S> ./run", "p@ss&w0rd;#!"),
        ('{"password": "<S>"}', 'a\\"b c9'),
        ("passphrase = '<S>'", "correct horse battery staple"),
        ("密码：<S>", "Admin@123"),
        ("my password is <S>, thanks", "hunter2"),
    ],
)
def test_passwords_of_other_shapes(case, password):
    assert without_labels(redact(case.replace("<S>", password))) == case


@pytest.mark.parametrize("text", CASES["keep"] + KEEP)
def test_code_and_talk_stay(text):
    assert redact(text) == text
    assert redact(json.dumps(text)) == json.dumps(text)


def test_secrets_far_apart_in_a_long_text():
    case = ("İstanbul is far away.\n" * 100).join(["", *HIDE]).replace("<L>", "<S>")
    assert without_labels(redact(case.replace("<S>", TOKEN))) == case


PIECES = sorted(
    {
        piece
        for case in CASES["hide"] + HIDE
        for piece in (filled(case), *case.replace("<L>", "<S>").split("<S>"))
    }
    | {PASSWORD, TOKEN, "(redacted password)", "\\n", '\\"', *" \n\"'\\;&=:@()"}
)


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_redacting_twice_changes_nothing_more(text):
    once = redact(text)
    assert redact(once) == once


@pytest.mark.parametrize(
    ("near_miss", "secret"),
    [
        ("eyJ_" * 50 + " ", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.c2lnbmF0dXJlMTIz"),
        ("eyJ_" * 50, "ghp_" + "a1B2c3" * 6),
        ("sk-1_" * 100 + " ", "sk-" + "a1b2c3d4" * 4),
        ("token=a1aaaaaaaaaaaa" * 5 + "( token=", "a1B2c3" * 6),
        ("authorization:" * 5 + "( authorization: ", "a1B2c3" * 2),
    ],
)
def test_a_secret_is_found_after_a_long_run_that_only_begins_like_one(near_miss, secret):
    assert secret not in redact(near_miss + secret)
