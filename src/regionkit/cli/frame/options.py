"""Commands and options that leave defaults and choices to the library's signatures.

A signature is looked up only when a help text or a choice needs it, since that imports NumPy.
"""

import collections
import copy
import functools
import inspect
import operator
import pkgutil
import typing
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import click

import regionkit as rk


class Section(NamedTuple):
    """Shared options, under one title in the help."""

    title: str
    argument: str | None = None
    """The one argument that the command gets in place of these options."""
    build: Callable[..., object] = dict
    """Makes that argument of their values."""

    def of(self, *options: "Option") -> tuple["Option", ...]:
        for option in options:
            option.section = self
        return options


OWN = Section("Options")


class Option(click.Option):
    """An option that the command itself acts on.

    ``lists`` ends the help with what only the library knows.
    """

    section = OWN

    def __init__(self, *names: str, lists: Callable[[], str] = str, **settings: Any) -> None:
        self._lists = lists
        super().__init__(names, show_default=settings.get("default") is not None, **settings)

    @property
    def help(self) -> str | None:
        return self._with_default((self._help or "") + self._lists())

    @help.setter
    def help(self, text: str | None) -> None:
        self._help = text

    def _with_default(self, text: str) -> str:
        return text  # Click adds it


class Keyword(Option):
    """An option that is a public function's argument, and is passed on only if it is given.

    The help shows the function's default. Without a ``type`` or a ``metavar``, the choices are
    those of the argument's ``Literal``.
    """

    functions: Sequence[str] = ()

    def __init__(
        self, *names: str, of: str | None = None, any_case: bool = False, **settings: Any
    ) -> None:
        super().__init__(*names, default=None, **settings)
        self._of, self._any_case = of, any_case
        self._has_choices = not (self.is_flag or {"type", "metavar"} & settings.keys())

    def for_functions(self, functions: Sequence[str]) -> "Keyword":
        """Return a copy for one command. The first function with such an argument counts."""
        bound = copy.copy(self)
        bound.functions = [self._of] if self._of else functions
        if self._has_choices:
            bound.type = _LiteralChoice(bound, self._any_case)
        return bound

    @property
    def parameter(self) -> inspect.Parameter:
        signatures = map(parameters_of, self.functions)
        return next(it[self.name] for it in signatures if self.name in it)

    def _with_default(self, text: str) -> str:
        if "[default:" in text or (default := self.parameter.default) is None or default is False:
            return text
        shown = self.opts[0].removeprefix("--") if default is True else default
        return f"{text}  [default: {shown}]".lstrip()


class Command(click.Command):
    """A command that gets each section's options as one argument, and lists them together."""

    def arguments(self, context: click.Context) -> dict[str, Any]:
        """Return the callback's arguments, in the order of the command line."""
        parameters = {it.name: it for it in self.params}
        by_section: dict[Section, dict[str, Any]] = collections.defaultdict(dict)
        for name, value in context.params.items():
            values = by_section[section_of(parameters[name])]
            if not isinstance(parameters[name], Keyword) or is_given(context, name):
                values[name] = value
        arguments: dict[str, Any] = {}
        for section, values in by_section.items():
            arguments |= {section.argument: section.build(**values)} if section.argument else values
        return arguments

    def invoke(self, ctx: click.Context) -> Any:
        assert self.callback
        return ctx.invoke(self.callback, **self.arguments(ctx))

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows: dict[str, list[tuple[str, str]]] = collections.defaultdict(list, {OWN.title: []})
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                rows[section_of(parameter).title].append(row)
        for title, listed in rows.items():
            with formatter.section(title):
                formatter.write_dl(listed)


def command(
    *parameters: click.Parameter,
    calls: Sequence[str] = (),
    cls: type[Command] = Command,
    **rest: Any,
) -> Callable[[Callable[..., Any]], Command]:
    """Make a command of a function, with its name and docstring.

    ``calls`` names the public functions of the keywords: by default the command's namesake.
    """

    def declare(callback: Callable[..., Any]) -> Command:
        functions = calls or [callback.__name__]
        bound = [
            it.for_functions(functions) if isinstance(it, Keyword) else it for it in parameters
        ]
        name = callback.__name__.replace("_", "-")
        return cls(name, callback=callback, params=bound, help=callback.__doc__, **rest)

    return declare


def parameters_of(function: str) -> typing.Mapping[str, inspect.Parameter]:
    """Return the parameters of a public function, such as ``"cluster.kmeans"``."""
    return inspect.signature(operator.attrgetter(function)(rk)).parameters


def default_from(constant: str, wording: str = "{:g}") -> Callable[[], str]:
    """Show a default that the method works out, given its constant as ``module:NAME``."""
    return lambda: f"  [default: {wording.format(pkgutil.resolve_name(f'regionkit.{constant}'))}]"


def section_of(parameter: click.Parameter) -> Section:
    return parameter.section if isinstance(parameter, Option) else OWN


def is_given(context: click.Context, name: str) -> bool:
    return context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE


class _LiteralChoice(click.Choice[str]):
    def __init__(self, option: Keyword, any_case: bool) -> None:
        self._option, self.case_sensitive = option, not any_case

    @functools.cached_property
    def choices(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(_literals(self._option.parameter.annotation))


def _literals(annotation: object) -> Iterator[str]:
    if typing.get_origin(annotation) is typing.Literal:
        yield from typing.get_args(annotation)
    else:
        for member in typing.get_args(annotation):
            yield from _literals(member)
