"""A tour that drives the real server, as an agent would, on a palace that is thrown away."""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hindbrain.cli.hits import format_search
from hindbrain.cli.styles import dim, indented, printable, styled
from hindbrain.operations.session import Palace, Reply, Session
from hindbrain.palace.errors import HindbrainError
from hindbrain.palace.settings import absolute, load_settings

if TYPE_CHECKING:
    from mcp import Client

_HITS = 2


@click.command("demo")
@click.argument("path", required=False)
def demo_command(path: str | None) -> None:
    """Try it on a throwaway palace.

    Starts the real server, mines PATH (default: a small invented history), and shows questions and their hits.
    Your own palace is not touched.
    """
    import anyio

    from hindbrain.recall.model import Model

    if path and not os.path.exists(absolute(path)):
        raise HindbrainError(f"{absolute(path)} does not exist. Name a file or a folder.")
    model = Model(load_settings().model)
    if model.needs_download():
        model.download(show_progress=True)
    with tempfile.TemporaryDirectory(prefix="hindbrain-demo-") as home:
        failure = anyio.run(_tour, home, model.name, path and absolute(path))
    if failure:
        raise failure
    click.echo("\nThe throwaway palace is gone. `hindbrain mine` takes in your own history.")


def examples() -> Path:
    package = Path(__file__).resolve().parents[1]
    installed = package / "examples" / "history"
    return installed if installed.is_dir() else package.parents[1] / "examples" / "history"


async def _tour(home: str, model: str, path: str | None) -> Exception | None:
    """A failure is returned, because raising it here would wrap it in the client's exception groups."""
    from mcp import Client, StdioServerParameters

    palace = os.path.join(home, "palace.db")
    environment = {**os.environ, "HINDBRAIN_HOME": home, "HINDBRAIN_PALACE": palace, "HINDBRAIN_MODEL": model}
    server = StdioServerParameters(command=sys.executable, args=["-m", "hindbrain"], env=environment, cwd=home)
    async with Client(server) as client:
        try:
            await _recall(client, palace, path)
        except (HindbrainError, OSError) as error:
            return error
    return None


async def _recall(client: "Client", palace: str, path: str | None) -> None:
    _step(f"Mining {path or 'a small invented history'}", "mempalace_mine")
    mined = json.loads(await _call(client, "mempalace_mine", source=path or str(examples() / "transcripts")))
    click.echo(indented(printable(mined["output"])))
    for question in _questions_about(palace) if path else json.loads((examples() / "questions.json").read_bytes()):
        _step(question["question"], f"mempalace_search, {question['shows']}")
        reply = json.loads(await _call(client, "mempalace_search", query=question["question"], limit=_HITS))
        click.echo(indented(format_search(reply, question["question"])))


def _questions_about(palace: str) -> list[Reply]:
    from hindbrain.operations.sampling import sample_queries

    with Palace(load_settings(palace)) as opened:
        return [{"question": query, "shows": "by words taken from it"} for query in sample_queries(Session(opened), 3)]


def _step(title: str, how: str) -> None:
    click.echo(f"\n{styled('▶ ' + title, bold=True)}  {dim(f'({how})')}")


async def _call(client: "Client", tool: str, **arguments: Any) -> str:
    result = await client.call_tool(tool, arguments)
    text: str = getattr(result.content[0], "text", "")
    if result.is_error:
        raise HindbrainError(json.loads(text)["error"] if text.startswith("{") else text)
    return text
