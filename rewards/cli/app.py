"""`rewards app`."""

from argparse import ArgumentParser, Namespace

from rewards.cli import flags

ABOUT = "open the dashboard"


def describe(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help=flags.PATH)
    flags.spec(parser)
    flags.code(parser)
    parser.add_argument("--project", metavar="DIR", help="keep named rewards in this folder, as TOML files")
    parser.add_argument("--port", type=int, metavar="N", help="default: the first free one from 8501")
    parser.add_argument("--host", default="127.0.0.1", help="on another address, visitors can't open server paths")
    parser.add_argument("--no-browser", action="store_true", help="don't open a browser")
    flags.read(parser)


def run(arguments: Namespace) -> None:
    from rewards.core import progress
    from rewards.io.options import pairs
    from rewards.ui.launcher import launch

    progress.listen(progress.ProgressPrinter())
    launch(
        arguments.paths,
        pairs(arguments.read),
        arguments.host,
        arguments.port,
        browser=not arguments.no_browser,
        spec=arguments.spec,
        code=arguments.code,
        project=arguments.project,
        download=arguments.download,
    )
