"""Start Kafka, a worker, a feed of the demo's data and `winnow serve`, until Ctrl-C."""

import argparse
import os
import re
import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from winnow.demo.live.children import Children, Stopped
from winnow.demo.live.folder import emptied, write_settings
from winnow.demo.live.ports import HOST, free_port, is_listening, is_ready
from winnow.schemas.errors import UserError

_KAFKA = Path(__file__).parents[3] / "deploy/kafka/run"
_WINNOW = Path(sys.executable).with_name("winnow")
_MOST_DAYS = 14


def live(folder: Path, days: int) -> None:
    """Run until a signal comes, with `days` of scored past. Raises UserError if a part fails."""
    if not _KAFKA.exists():
        raise UserError("Kafka is started by deploy/kafka/run, so run this in winnow's source.")
    with (
        emptied(folder),
        Children(folder / "logs", _environment(folder)) as children,
        suppress(Stopped),
    ):
        kafka_port, metrics_port = free_port(9092), free_port(9464)
        config = write_settings(folder, kafka_port, metrics_port)
        began = datetime.now(UTC).isoformat(timespec="seconds")
        _say(f"The settings and logs are in {folder}. Ctrl-C stops everything.")

        _say("Starting Kafka, and training on the demo's data, moved in time to end now ...")
        children.start("kafka", _KAFKA, folder / "kafka", kafka_port)
        children.run("past", sys.executable, "-m", "winnow.demo.live.past", config, began, days)
        children.wait_for(lambda: is_listening(kafka_port))

        _say("Starting a worker, the feed and the pages ...")
        children.start("worker", _WINNOW, "worker", config, "--text-logs")
        children.start("feed", sys.executable, "-m", "winnow.demo.live.feed", config, began)
        listen = f"{HOST}:{free_port(8080)}"
        log = children.start("serve", _WINNOW, "serve", config, "--listen", listen)
        serving = children.wait_for(lambda: re.search(r"(Serving at \S+)\n", log.read_text()))
        children.wait_for(lambda: is_ready(metrics_port))

        _say(serving[1])
        children.wait_for(lambda: False)


def _environment(folder: Path) -> dict[str, str]:
    """Without winnow's own variables, which could point the demo at a real store or broker."""
    kept = {key: value for key, value in os.environ.items() if not key.upper().startswith("WINNOW")}
    # This Kafka has little to do, and Java's thorough compiler would take a core from training.
    java = f"{kept.get('JDK_JAVA_OPTIONS', '')} -XX:TieredStopAtLevel=1"
    return kept | {"TMPDIR": str(folder / "temporary"), "JDK_JAVA_OPTIONS": java}


def _say(line: str) -> None:
    print(line, flush=True)


def main() -> None:
    """A failure exits 2 with one message, as the `winnow` command does."""
    parser = argparse.ArgumentParser("python -m winnow.demo.live", description=__doc__)
    parser.add_argument(
        "--folder", type=Path, default="winnow-live", help="for its files (default: %(default)s)"
    )
    parser.add_argument(
        "--days",
        type=int,
        choices=range(1, _MOST_DAYS + 1),
        default=7,
        metavar=f"1..{_MOST_DAYS}",
        help="how many are replayed first, so that there are scores (default: %(default)s)",
    )
    options = parser.parse_args()
    try:
        live(options.folder.resolve(), options.days)
    except UserError as mistake:
        print(mistake, file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
