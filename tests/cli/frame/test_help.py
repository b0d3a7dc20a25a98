"""The help, and how options follow the signatures of public functions."""

import itertools
from typing import Literal

import pytest
from click.testing import CliRunner

import regionkit as rk
from regionkit.cli.frame.options import Keyword, command
from regionkit.cli.main import cli


def test_the_commands_are_listed_once_and_by_job(run):
    lines = run("--help").output.splitlines()
    listed = lines[lines.index("Divide images into regions:") :]
    names = [line.split()[0] for line in listed if line.startswith("  ")]
    assert names[0] == "segment"
    assert sorted(names) == sorted(set(cli.list_commands(None)))


def test_a_commands_own_options_come_first(run):
    text = run("felzenszwalb", "--help").output
    places = [text.index(it) for it in ("--scale", "Outputs:", "Reading images:", "--nodata")]
    assert all(first < second for first, second in itertools.pairwise(places))


@pytest.mark.parametrize("name", cli.list_commands(None))
def test_every_keyword_is_an_argument_of_a_public_function(name):
    assert CliRunner().invoke(cli, [name, "--help"], catch_exceptions=False).exit_code == 0
    keywords = [it for it in cli.get_command(None, name).params if isinstance(it, Keyword)]
    assert [it.parameter.name for it in keywords] == [it.name for it in keywords]


def test_defaults_and_choices_follow_the_signature(monkeypatch):
    def method(*, sigma: float = 1.25, rule: Literal["near", "far"] | None = "far"): ...

    monkeypatch.setattr(rk, "method", method, raising=False)
    calls = []

    @command(Keyword("--sigma", type=float), Keyword("--rule"), calls=["method"])
    def probe(**options):
        calls.append(options)

    text = CliRunner().invoke(probe, ["--help"]).output
    assert all(it in text for it in ("[default: 1.25]", "[near|far]", "[default: far]"))
    codes = [CliRunner().invoke(probe, it).exit_code for it in ("", "--rule near", "--rule other")]
    assert codes == [0, 0, 2]
    assert calls == [{}, {"rule": "near"}]
