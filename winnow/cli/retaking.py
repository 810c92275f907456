"""`winnow retake` as the terminal shows it."""

from collections import defaultdict
from pathlib import Path

from winnow.feeds.results import Results
from winnow.feeds.retake import letters_in, retake
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import DeadLetter
from winnow.schemas.settings import Settings
from winnow.store.precedence import not_overtaken
from winnow.store.store import Store
from winnow.streams.feed import publish
from winnow.timeline.facts import Fact
from winnow.views.tally import general_reason

_REASONS_SHOWN = 20


def retake_letters(settings: Settings, file: Path | None, dry_run: bool) -> None:
    """Publish what can be taken now, and say why the rest cannot."""
    try:
        store = Store.existing(settings.store.url)
    except UserError:
        if file is None:
            raise
        results = list(retake(settings, letters_in(file)))
        news = facts = [result for result in results if isinstance(result, Fact)]
    else:
        with store:
            letters = letters_in(file) if file else store.messages.every(DeadLetter)
            results = list(retake(settings, letters))
            facts = [result for result in results if isinstance(result, Fact)]
            news = not_overtaken(store.engine, facts)
    if news and not dry_run:
        publish(settings.kafka, [Results.of(sorted(news, key=lambda fact: fact.sent_ms))])
    print(f"{'Would take' if dry_run else 'Taken'}: {len(news):,}")
    print(f"Already taken, or corrected since: {len(facts) - len(news):,}")
    _explain([result for result in results if isinstance(result, DeadLetter)])


def _explain(refused: list[DeadLetter]) -> None:
    print(f"Still refused: {len(refused):,}")
    by_reason = defaultdict(list)
    for letter in refused:
        by_reason[letter.topic, general_reason(letter)].append(letter)
    groups = sorted(by_reason.values(), key=len, reverse=True)
    for group in groups[:_REASONS_SHOWN]:
        print(f"  {len(group):,} like {group[0].where}: {group[0].reason}")
    if rest := sum(map(len, groups[_REASONS_SHOWN:])):
        print(f"  {rest:,} for other reasons")
