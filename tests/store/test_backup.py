from concurrent.futures import ThreadPoolExecutor

import pytest

from tests import sites
from tests.processes import winnow
from winnow.config import load_settings
from winnow.replay import run_steps, store_of_files
from winnow.schemas.errors import UserError
from winnow.store.backup import back_up, restore
from winnow.store.store import Store
from winnow.timeline.facts import Fact, Stream

START, MIDDLE, END = map(sites.at, ("2021-02-01", "2021-02-03 12:00", "2021-02-06"))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The settings, a backup from halfway, and all that the store went on to send."""
    folder = tmp_path_factory.mktemp("site")
    feeds = sites.wind_farm(sites.hours("2021-01-01", 40))
    settings = load_settings(sites.write_site(folder, {"farm": sites.FARM}, feeds))
    with store_of_files(settings) as store, ThreadPoolExecutor(1) as pool:
        run_steps(store, settings, START, MIDDLE, pool)
        store.ingest([], reached={("topic", 0): 7})
        back_up(store.engine, folder / "backup.db")
        run_steps(store, settings, START, END, pool)
        return settings, folder / "backup.db", [m.body for m in store.messages.unsent()]


def test_a_restored_store_goes_on_as_the_first_did_on_either_database(site, any_url, tmp_path):
    settings, backup, sent = site
    before = backup.read_bytes()
    counts = restore(backup, any_url)
    with Store(any_url) as store, ThreadPoolExecutor(1) as pool:
        assert back_up(store.engine, tmp_path / "again.db") == counts
        run_steps(store, settings, START, END, pool)
        assert [message.body for message in store.messages.unsent()] == sent
        assert store.offsets.read() == {("topic", 0): 7}
        store.ingest([Fact(Stream("load", "new"), 1, 1, {"power_mw": 1.0})])
        assert len(store.facts.revisions()) == 3
    assert backup.read_bytes() == before
    assert backup.stat().st_mode & 0o077 == 0
    with pytest.raises(UserError, match="not empty"):
        restore(backup, any_url)


@pytest.mark.parametrize("kept", [0, 0.001, 0.5])
def test_a_backup_that_was_cut_short_restores_nothing(site, tmp_path, kept):
    whole = site[1].read_bytes()
    (tmp_path / "cut.db").write_bytes(whole[: int(kept * len(whole))])
    with pytest.raises(UserError, match="not a whole backup"):
        restore(tmp_path / "cut.db", f"sqlite:///{tmp_path}/new.db")
    assert not (tmp_path / "new.db").exists()


def test_the_commands_overwrite_nothing_unasked(site, tmp_path):
    config = sites.write_site(tmp_path, {"farm": sites.FARM})
    assert "Restored 1,920 facts" in winnow("restore", config, site[1]).stdout
    assert "Saved 1,920 facts" in winnow("backup", config, tmp_path / "b.db").stdout
    assert "--force" in winnow("backup", config, tmp_path / "b.db", status=2).stderr
    refusal = winnow("backup", config, tmp_path / "winnow.db", "--force", status=2)
    assert "the live store itself" in refusal.stderr
