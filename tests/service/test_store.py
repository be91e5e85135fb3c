"""Studies last, belong to their owners, and go completely."""

import errno
import io
import json
import os
import stat
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from centerwise.analysis.examples import example_specification
from centerwise.data.examples import example
from centerwise.data.groups import GroupSpec
from centerwise.errors import InputError
from centerwise.posterior.specification import CentersSpec
from centerwise_app.errors import NotFoundError, RefusedError, explain
from centerwise_app.settings import Settings
from centerwise_app.store.archive import export_study, import_study
from centerwise_app.store.drawings import Drawings
from centerwise_app.store.folders import DAY, Folders
from centerwise_app.store.memory import Memory
from centerwise_app.store.studies import Studies
from tests.service.fixtures.make import FORMAT_1


def cut(value):
    return GroupSpec(cutpoints=(value,))


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def exported(study):
    archive = io.BytesIO()
    export_study(study, archive)
    return archive


def test_two_pages_saving_at_once_keep_both_changes(studies):
    study_id = studies.from_example("ann", "lung").id
    first, second = studies.open("ann", study_id), studies.open("ann", study_id)
    with ThreadPoolExecutor() as pool:
        saves = (
            pool.submit(first.update, groups=cut(1)),
            pool.submit(second.update, centers=CentersSpec(ties="breslow")),
        )
    assert [save.result() for save in saves] == [None, None]
    saved = Studies(studies.settings).open("ann", study_id).specification
    assert (saved.groups, saved.centers.ties) == (cut(1), "breslow")


def test_a_request_that_arrives_late_does_not_undo_a_later_one(studies):
    study = studies.from_example("ann", "lung")
    for stamp, value, kept in ((("tab", 2), 2, 2), (("tab", 1), 1, 2), (("other tab", 1), 3, 3)):
        study.stamp = stamp
        study.update(groups=cut(value))
        assert studies.open("ann", study.id).specification.groups == cut(kept)


def test_a_viewer_can_explore_but_change_nothing(studies):
    study = studies.from_example("ann", "lung")
    for study_id in (study.id, "../studies/" + study.id, ""):
        with pytest.raises(NotFoundError):
            studies.open("bob", study_id)
    study.share([" Bob ", ""])
    before = everything_in(study.folder)
    seen = studies.open("bob", study.id)
    seen.update(groups=cut(1))
    assert seen.specification.groups == cut(1)
    for change in (
        lambda: seen.rename("Mine"),
        lambda: seen.share(["eve"]),
        lambda: seen.keep_columns(["time"]),
        lambda: seen.attach("model", "model.json", io.BytesIO(b"{}")),
        lambda: studies.duplicate(seen),
        lambda: studies.delete("bob", study.id),
        lambda: exported(seen),
    ):
        with pytest.raises(RefusedError):
            change()
    assert everything_in(study.folder) == before

    study.results("job").save("owners", b"1")
    for number in range(20):
        seen.results("job").save(f"viewers-{number}", b"2")
    assert seen.results("job").find("owners").read_bytes() == b"1"
    study.share([])
    assert studies.entries("bob") == []


def test_only_the_kept_columns_stay_on_disk(uploaded, tmp_path):
    assert b"Wilhelmina" in everything_in(tmp_path)
    with pytest.raises(InputError, match="which columns to keep"):
        exported(uploaded)
    uploaded.keep_columns(["time", "event"])
    assert b"Wilhelmina" not in everything_in(tmp_path)
    assert uploaded.table().to_dict("list") == {"time": [1, 2, 3], "event": [1, 0, 1]}


def test_deleting_leaves_nothing_on_disk_or_in_memory(studies, uploaded, tmp_path):
    elsewhere, drawings = Studies(studies.settings), Drawings(tmp_path / "drawings")
    stale = elsewhere.open("ann", uploaded.id)
    stale.table()
    uploaded.results("job").save("key", b"Wilhelmina")
    drawings.get(uploaded.results("job").find("key"), "name", lambda: ["Wilhelmina"])
    assert drawings.get(uploaded.results("job").find("key"), "name", list) == ["Wilhelmina"]

    studies.delete("ann", uploaded.id)
    elsewhere.memory.purge()
    drawings.purge()
    for late in (stale.table, lambda: stale.results("job").save("late", b"Wilhelmina")):
        with pytest.raises(FileNotFoundError):
            late()
    assert b"Wilhelmina" not in everything_in(tmp_path)
    assert json.loads((tmp_path / "audit.log").read_text())["action"] == "deleted"
    assert stat.S_IMODE((tmp_path / "studies").stat().st_mode) == 0o700


def test_a_full_disk_keeps_what_was_saved(studies, monkeypatch):
    study = studies.from_example("ann", "lung")
    before = everything_in(studies.settings.home)

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    for write in (
        lambda: study.update(groups=cut(1)),
        lambda: study.keep_columns(["time"]),
        lambda: studies.from_example("ann", "lung"),
    ):
        with pytest.raises(OSError) as failure:
            write()
        assert "disk is full" in explain(failure.value)
    study.stamp = ("a page that only looks", 1)
    study.update(groups=cut(2))
    assert everything_in(studies.settings.home) == before


def test_a_copy_and_an_import_are_whole_and_private(studies):
    study = studies.from_example("ann", "bladder")
    study.share(["bob"])
    study.attach("model", "Model.JSON", io.BytesIO(b"{}"))
    assert b"bob" not in exported(study).getvalue()
    copies = studies.duplicate(study), import_study(studies, "carl", exported(study))
    studies.delete("ann", study.id)
    for copy in copies:
        copy = studies.open(copy.user, copy.id)
        pd.testing.assert_frame_equal(copy.table(), example("bladder"))
        assert copy.specification == example_specification("bladder")
        assert (copy.simulated, copy.record.viewers, copy.attachment("model").read_text()) == (True, (), "{}")


def test_the_first_stored_format_still_opens(studies):
    with FORMAT_1.open("rb") as file:
        study = import_study(studies, "ann", file)
    assert (len(study.cohort().time), study.specification.groups) == (226, cut(2))


def rewritten(**changes):
    archive = io.BytesIO()
    with zipfile.ZipFile(FORMAT_1) as old, zipfile.ZipFile(archive, "w") as new:
        for name in old.namelist():
            new.writestr(
                name,
                json.dumps(json.loads(old.read(name)) | changes) if name == "study.json" else old.read(name),
            )
    return archive


@pytest.mark.parametrize(
    ("archive", "message"),
    [
        (lambda: rewritten(format=2, specification="anything"), "saved by a newer Centerwise"),
        (lambda: rewritten(table={"stored": "../secret", "filename": ""}), "damaged"),
        (lambda: rewritten(table=None), "holds no data"),
        (lambda: io.BytesIO(FORMAT_1.read_bytes()[:2000]), "not a study exported"),
    ],
)
def test_a_study_that_cannot_be_imported_is_refused_whole(studies, archive, message):
    with pytest.raises(InputError, match=message):
        import_study(studies, "ann", archive())
    assert studies.entries("ann") == list(studies.folders.scratch.iterdir()) == []


def test_a_stored_study_in_a_newer_format_is_listed_and_left_alone(studies):
    record = studies.from_example("ann", "lung").folder / "study.json"
    record.write_text(newer := json.dumps(json.loads(record.read_text()) | {"format": 2}))
    (entry,) = studies.entries("ann")
    with pytest.raises(InputError, match="Upgrade Centerwise"):
        studies.open("ann", entry.id)
    assert record.read_text() == newer


def test_nothing_expires_unless_a_retention_period_is_set(studies, tmp_path):
    old, used = (studies.from_example("ann", "lung") for _ in range(2))
    for study in (old, used):
        os.utime(study.folder / "study.json", (0, time.time() - 31 * DAY))
    studies.mark_used(used)
    studies.folders.sweep()
    assert len(studies.entries("ann")) == 2
    Folders(Settings(data_dir=tmp_path, retention_days=30)).sweep()
    assert [entry.id for entry in studies.entries("ann")] == [used.id]


def test_memory_drops_the_least_recently_used(tmp_path):
    memory, made = Memory(limit=300), []
    for key in "abcadab":
        memory.get(tmp_path, key, lambda key=key: made.append(key), lambda _: 100)
    assert "".join(made) == "abcdb"


def test_studies_of_one_name_are_numbered_for_each_user(studies):
    names = [studies.from_example(user, "lung").name for user in ("ann", "ann", "bob", "ann")]
    assert [name.removeprefix(names[0]) for name in names] == ["", " (2)", "", " (3)"]
    first = studies.from_example("ann", "lung")
    first.rename("x" * 200)
    assert studies.duplicate(first).name == "x" * 116 + " (2)"
