"""A command that does not exist is a usage error."""

from kit import refusals


def test_a_mistyped_command_names_the_nearest():
    ran = refusals("verfy")
    assert ran.status == 2
    assert 'did you mean "verify"?' in ran.err
