"""One table, written in many ordinary ways, gives one cohort."""

import csv
import datetime
import io
import tempfile
import unicodedata
from pathlib import Path

import numpy as np
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import centerwise as cw
from centerwise.data.building import build_cohort
from centerwise.data.keywords import cohort_spec

CENTERS = ("007", "Århus", "Hôpital St. Louis, Paris", "Site 2", "Site 10", "Zürich; Nord")
DATE_FORMS = ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d%b%Y", "%B %d, %Y", "%Y%m%d", "%d-%b-%y")
EVENT_WORDS = (("0", "1"), ("No", "Yes"), ("FALSE", "TRUE"), ("Alive", "Dead"), ("censored", "event"))
PATIENTS = 36

spellings = st.fixed_dictionaries(
    {
        "seed": st.integers(0, 10_000),
        "workbook": st.sampled_from([False, False, True]),
        "separator": st.sampled_from(",;\t|"),
        "decimal": st.sampled_from(".,"),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "line_end": st.sampled_from(["\n", "\r\n", "\r"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "missing": st.sampled_from(["", "NA", "n/a", ".", "#N/A", "?"]),
        "events": st.sampled_from(EVENT_WORDS),
        "dates": st.sampled_from([None, *DATE_FORMS]),
        "title": st.sampled_from([[], [["Étude 12"], []], [["Exported by", "AB"], ["Rows", "36"], []]]),
        "footnote": st.sampled_from([[], [[], ["* age unknown"]], [["Total", "", "9", "9", "9", "9", "9"]]]),
        "untidy": st.booleans(),
        "decomposed": st.booleans(),
    }
)


def trial(seed):
    rng = np.random.default_rng(seed)
    start = rng.integers(0, 700, PATIENTS)
    start[0] = 24  # The 25th of a month settles the order of the dates.
    return {
        "center": np.arange(PATIENTS) % len(CENTERS),
        "start": start,
        "days": rng.integers(0, 3000, PATIENTS),
        "event": rng.permutation(PATIENTS) % 2,
        "score": rng.integers(-30, 30, PATIENTS) / 10 + 0.05,
        "age": np.where(np.arange(PATIENTS) % 7 == 3, np.nan, rng.integers(30, 90, PATIENTS)),
    }


def rows_of(truth, way):
    def date(days):
        return (datetime.date(2015, 1, 1) + datetime.timedelta(int(days))).strftime(
            way["dates"] or "%Y-%m-%d"
        )

    rows = [["center", "start", "end", "days", "event", "score", "age"]]
    for position, (center, start, days, event, score, age) in enumerate(zip(*truth.values(), strict=True)):
        name = CENTERS[center]
        if way["decomposed"] and way["encoding"] != "cp1252":
            name = unicodedata.normalize("NFD", name)
        row = [name, date(start), date(start + days), str(days), way["events"][event]]
        row += [
            f"{score:.2f}".replace(".", way["decimal"]),
            way["missing"] if np.isnan(age) else f"{age:.0f}",
        ]
        is_untidy = way["untidy"] and position % 5 == 1
        rows += [[f" {cell.upper()}  " for cell in row], []] if is_untidy else [row]
    if way["untidy"]:
        rows[0] = [f"{name.title()} " for name in rows[0]]
    return way["title"] + rows + way["footnote"]


def save(rows, way, path):
    if way["workbook"]:
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for position, row in enumerate(rows):
                cells = [int(cell) if cell.isdigit() and cell != "007" else cell for cell in row]
                sheet.write_row(position, 0, cells)
    else:
        text = io.StringIO()
        options = {
            "delimiter": way["separator"],
            "quoting": way["quoting"],
            "lineterminator": way["line_end"],
        }
        csv.writer(text, **options).writerows(rows)
        path.write_bytes(text.getvalue().encode(way["encoding"]))


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(spellings)
def test_every_spelling_gives_the_same_cohort(way):
    truth = trial(way["seed"])
    with tempfile.TemporaryDirectory() as folder:
        save(rows_of(truth, way), way, Path(folder, "trial"))
        table = cw.read(Path(folder, "trial"))
    time = {"start": "start", "end": "end"} if way["dates"] else {"time": "days"}
    cohort = build_cohort(
        table, cohort_spec(**time, event="event", center="center", index="score"), optional=["age"]
    )
    assert cohort.flow.rows == cohort.flow.patients == PATIENTS
    assert cohort.center.labels == CENTERS
    np.testing.assert_array_equal(cohort.center.codes, truth["center"])
    np.testing.assert_array_equal(cohort.time, truth["days"])
    np.testing.assert_array_equal(cohort.status, truth["event"])
    np.testing.assert_allclose(cohort.index.values, truth["score"], atol=1e-12)
    np.testing.assert_array_equal(cohort.columns["age"], truth["age"])
