"""``regionkit graph``."""

from typing import BinaryIO

import click

import regionkit as rk


@click.command("graph")
@click.argument("file", type=click.File("rb"), default="-")
def command(file: BinaryIO) -> None:
    """Cluster a weighted graph by Felzenszwalb's rule.

    FILE, or else standard input, holds a line `Nv Ne c` and then Ne lines `u v w`: an edge of
    weight w between two of the vertices 0 to Nv - 1. A larger c gives larger clusters.

    Each cluster is printed as one line of vertices.
    """
    from regionkit.cli.messages import say
    from regionkit.io.read.graph_text import format_clusters, parse_graph

    if file.isatty():
        say("reading the graph from the keyboard; end it with Ctrl-D")
    try:
        graph = parse_graph(file.read())
    except ValueError as error:
        raise ValueError(f"{getattr(file, 'name', '<stdin>')}: {error}") from None
    labels = rk.cluster.felzenszwalb(graph.n, graph.edges, graph.weights, scale=graph.scale)
    for piece in format_clusters(labels):
        click.echo(piece, nl=False)
