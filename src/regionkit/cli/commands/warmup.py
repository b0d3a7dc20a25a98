"""``regionkit warmup``."""

from regionkit._core.notices import gathered_notices
from regionkit.cli.frame.messages import say
from regionkit.cli.frame.options import command


@command()
def warmup() -> None:
    """Compile ahead of time, so that no first run has to.

    This covers the methods on 8-bit colour and grey pictures, 16-bit stacks and float bands.
    """
    from regionkit._core.progress import Progress
    from regionkit.cli.commands.warmup_calls import warmup_calls

    with gathered_notices():  # which are about pictures that the user never gave
        for call in Progress(warmup_calls(), "compiling", unit="step"):
            call()
    say("regionkit is ready")
