"""A command's output, where pipes can be polled and where they cannot."""

import pytest

from kit import refusals


@pytest.fixture(params=["poll", "threads"])
def verify(request, make_catalog, monkeypatch):
    if request.param == "threads":
        monkeypatch.setattr("refusals.executors.runner.select", object())

    def run(calls):
        folder = make_catalog({"topics/a.yml": f"title: T\ncalls: {calls}"})
        return refusals("verify", "--catalog", folder, "--format", "json")

    return run


def test_both_streams_are_read_whole_while_input_is_fed(verify):
    lengths = "length(stdout) == `300000` && length(stderr) == `300000`"
    step = f"{{run: tee /dev/stderr, stdin: {'x' * 300_000}, expect: {{that: '{lengths}'}}}}"
    assert verify(step).codes == []


def test_a_process_in_the_background_does_not_delay_the_step_and_keeps_running(verify):
    start = "{run: [sh, -c, 'while echo tick; do sleep 0.05; done & echo $! > pid']}"
    alive = "{run: [sh, -c, 'sleep 0.3; ps -o stat= -p $(cat pid)'], expect: {lacks: Z}}"
    assert verify(f"[{start}, {alive}]").codes == []


def test_endless_output_is_cut_off(verify):
    assert "16 MiB" in verify("'yes'").json["diagnostics"][0]["message"]
