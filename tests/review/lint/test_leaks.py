"""Which texts count as leaked internals."""

import pytest

from refusals.review.lint.reply_rules import find_leak


@pytest.mark.parametrize(
    ("text", "what"),
    [
        ('  File "/srv/app.py", line 12, in handle', "a stack trace"),
        ("TypeError: x\n    at Object.read (/srv/index.js:10:5)", "a stack trace"),
        ("\tat com.acme.Docs.read(Docs.java:41)", "a stack trace"),
        ("goroutine 1 [running]:", "a stack trace"),
        ("thread 'main' panicked at src/main.rs:2:5", "a stack trace"),
        ("sqlite3.OperationalError: no such table", "an SQL error"),
        ('duplicate key value violates unique constraint "users_pkey"', "an SQL error"),
        ("no such table: users", "an SQL error"),
        ('ERROR: relation "users" does not exist', "an SQL error"),
        ('near "FROM": syntax error', "an SQL error"),
        ("Duplicate entry 'ada' for key 'PRIMARY'", "an SQL error"),
        ("\tat java.base/java.lang.Thread.run(Thread.java:833)", "a stack trace"),
        ("    at /srv/index.js:10:5", "a stack trace"),
        ("It is booked at /rooms/a:10:30", None),
        ("GET /home/feed/items takes no body", None),
        ("Read /Users/e9e30dba-f08f/groups first", None),
        ("cannot open /home/ada/.config/acme", "a home path"),
        (r'{"path": "C:\\Users\\Ada\\acme.ini"}', "a home path"),
        ("See https://example.org/home/docs/intro", None),
        ("Put it in /home/user/.config or ~/.config", None),
        ("${tmp}/home/ada/a is missing", None),
        ("Select a row from the table at 10:30:15 (see a.js).", None),
        ("a.py:3:1: F401 unused import", None),
    ],
)
def test_what_counts_as_leaked(text, what):
    assert find_leak(text) == what
