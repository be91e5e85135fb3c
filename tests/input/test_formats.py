"""Files as people save them."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

import centerwise as cw
from centerwise.data import limits
from centerwise.data.building import build_cohort
from centerwise.data.keywords import cohort_spec
from centerwise.data.reading import read_file
from centerwise.models.cox import cohort_risk_sets, fit_cox
from tests.input.code_pages import LANGUAGES, trial_text
from tests.shared import shared_file

FILES = Path(__file__).parent / "files"
WAYS = {
    "clean.csv": {},
    "european.csv": {},
    "status_1_2.csv": {"event_values": 2},
    "typed_by_hand.csv": {"event_values": ["died of disease", "Died, other cause"]},
    "dates_day_first.csv": {"time": None, "start": "randomized", "end": "last_seen"},
    "missing_codes.sav": {},
    "title_rows.xlsx": {},
    "old_excel.xls": {},
    "clean.sas7bdat": {},
}
ROLES = {"time": "days", "event": "event", "center": "center", "index": "score"}


def log_hazard_ratio(cohort, exposed):
    return fit_cox(cohort_risk_sets(cohort)[0], exposed.astype(float)[:, None], ("x",)).coefficients[0]


def assert_is_the_trial(table, **keywords):
    cohort = build_cohort(table, cohort_spec(**ROLES | keywords), optional=["age"])
    assert (len(cohort.time), cohort.event.sum(), cohort.time.sum()) == (60, 34, 37083)
    assert set(cohort.center.labels) == set(table["center"]) == {"Århus", "Besançon", "Liège", "Zürich"}
    assert cohort.columns["age"].isna().sum() == 3
    assert cohort.columns["age"].mean() == pytest.approx(63.8947, abs=5e-5)
    assert (cohort.index.values >= 2).sum() == 32
    assert log_hazard_ratio(cohort, cohort.index.values >= 2) == pytest.approx(1.1388133, abs=1e-7)


@pytest.fixture
def text(tmp_path):
    def read(content, **options):
        path = tmp_path / "trial.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return cw.read(path, **options)

    return read


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for position, row in enumerate(rows):
                sheet.write_row(position, 0, row)
    return path


@pytest.mark.parametrize("name", WAYS)
def test_one_trial_saved_many_ways(name):
    assert_is_the_trial(cw.read(FILES / name), **WAYS[name])


@pytest.mark.parametrize(
    "write",
    [
        pyreadstat.write_dta,
        pyreadstat.write_xport,
        lambda table, path: pyreadstat.write_xport(table, path, file_format_version=5),
        lambda table, path: pyreadstat.write_sav(table, path, compress=True),
        lambda table, path: table.to_stata(path, version=118),
        lambda table, path: table.set_index("id").to_parquet(path),
    ],
)
def test_other_formats_are_known_by_content(write, tmp_path):
    write(pd.read_csv(FILES / "clean.csv"), tmp_path / "no_ending")
    assert_is_the_trial(cw.read(tmp_path / "no_ending"))


def test_cdisc_pilot():
    table = cw.read(shared_file("formats/adtte.xpt"))
    roles = {"event": "CNSR", "center": "SITEID", "score": "TRTA != Placebo"}
    cohort = build_cohort(table, cohort_spec(time="AVAL", **roles))
    assert table.shape == (254, 26)
    assert (cohort.event.sum(), len(cohort.center.labels)) == (152, 17)
    assert np.exp(log_hazard_ratio(cohort, cohort.index.values)) == pytest.approx(4.523, abs=5e-4)
    by_dates = build_cohort(table, cohort_spec(start="STARTDT", end="ADT", **roles))
    assert np.array_equal(by_dates.time + 1, cohort.time)


def test_reading_says_how_the_file_was_read():
    _, reading = read_file(FILES / "european.csv")
    assert (reading.encoding, reading.separator, reading.decimal, reading.header_row) == (
        "cp1252",
        ";",
        ",",
        3,
    )
    _, reading = read_file(FILES / "title_rows.xlsx")
    assert (reading.sheet, reading.sheets, reading.rows) == ("Patients", ("Notes", "Patients"), 60)
    assert "Skipped 1 row of notes or totals below the table." in reading.notes


OTHER_LATIN = ("Polish", "Czech", "Turkish", "Lithuanian")


@pytest.mark.parametrize("language", [name for name in LANGUAGES if name not in OTHER_LATIN])
def test_a_code_page_is_found_and_named(text, language):
    content = trial_text(language, seed=0)
    table = text(content.encode(LANGUAGES[language][0]))
    assert table.to_dict("list") == pd.read_csv(io.StringIO(content)).to_dict("list")
    assert "does not state its encoding" in table.attrs["centerwise.notes"][0]
    assert "centerwise.notes" not in text(content).attrs


@pytest.mark.parametrize("language", OTHER_LATIN)
def test_another_latin_code_page_keeps_its_centers_and_numbers_until_it_is_named(text, language):
    content, encoding = trial_text(language, seed=0), LANGUAGES[language][0]
    expected, table = pd.read_csv(io.StringIO(content)), text(content.encode(encoding))
    assert table.iloc[:, 0].factorize()[0].tolist() == expected.iloc[:, 0].factorize()[0].tolist()
    assert table.iloc[:, 1:].to_numpy().tolist() == expected.iloc[:, 1:].to_numpy().tolist()
    assert "If letters look wrong" in table.attrs["centerwise.notes"][0]
    assert text(content.encode(encoding), encoding=encoding).to_dict("list") == expected.to_dict("list")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "cp1252"])
def test_the_only_accent_may_come_late(text, encoding):
    table = text(("center,days\n" + "Leeds,120\n" * 50_000 + "Zürich,7\n").encode(encoding))
    assert table["center"].iloc[-1] == "Zürich"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp932"])
def test_a_letter_may_straddle_the_end_of_the_sample(text, encoding):
    for padding in range(3):
        content = f"施設{'x' * padding},日数\n" + "京都大学医学部附属病院がんセンター,1\n" * 120_000
        assert text(content.encode(encoding)).iloc[-1, 0] == "京都大学医学部附属病院がんセンター"


@pytest.mark.parametrize("end", [b"\x1a", b"\x00"])
def test_a_control_character_at_the_end_is_no_row(text, end):
    assert text(b"center,days\n" + b"Leeds,120\n" * 50 + end).shape == (50, 2)


def test_the_only_sign_past_ascii_may_be_a_minus(text):
    assert text("site,score\n1,−2\n2,1\n")["score"].tolist() == [-2, 1]


def test_a_file_in_two_encodings_is_refused(text):
    with pytest.raises(cw.InputError, match=r"encoding “UTF-8”.*--encoding"):
        text(("center,days\n" + "Zürich,120\n" * 400_000).encode() + "Zürich,7\n".encode("cp1252"))


def test_a_column_is_judged_by_all_its_rows(text):
    """The file is parsed in blocks, and only the last row of the last one is odd."""
    table = text("code;crp;size;weight;sex\n" + "12;3;1,5;70;F\n" * 100_000 + "007;<5;NA;1.070,5; f\n")
    assert table.iloc[-1].fillna("missing").tolist() == ["007", "<5", "missing", 1070.5, "F"]
    assert table.iloc[0].tolist() == ["12", "3", 1.5, 70, "F"]


def test_value_labels_keep_their_order_and_numbers_through_parquet(tmp_path):
    cw.read(FILES / "missing_codes.sav").to_parquet(tmp_path / "stored")
    cohort = build_cohort(pd.read_parquet(tmp_path / "stored"), cohort_spec(**ROLES, event_values=1))
    assert cohort.center.labels == ("Liège", "Zürich", "Århus", "Besançon")
    assert cohort.event.sum() == 34


def test_a_measurement_with_one_value_label_stays_numbers(tmp_path):
    table = pd.DataFrame({"nodes": [0.0, 1, 2, 7], "grade": [1.0, 2, 3, 3]})
    labels = {"nodes": {0: "none"}, "grade": {1: "low", 2: "high"}}
    pyreadstat.write_sav(table, tmp_path / "a.sav", variable_value_labels=labels)
    read = cw.read(tmp_path / "a.sav")
    assert read["nodes"].tolist() == [0, 1, 2, 7]
    assert read["grade"].tolist() == ["low", "high", "3", "3"]


def test_codes_and_long_ids_stay_text(text):
    table = text("center,id,t\n007,12345678901234567891,1\n12,12345678901234567892,0.5\n")
    assert table.to_dict("list") == {
        "center": ["007", "12"],
        "id": ["12345678901234567891", "12345678901234567892"],
        "t": [1, 0.5],
    }
    assert text("site,t\n1.10,1.10\n1.1,1.1\n").to_dict("list") == {"site": ["1.10", "1.1"], "t": [1.1, 1.1]}
    assert text("c,t\n1.10,1\n1.1,2\n", text_columns=["c"])["c"].tolist() == ["1.10", "1.1"]


def test_words_that_only_sometimes_mean_missing(text):
    table = text(
        "province,sex,er,drug,gene,age\nNA,NA,-,None,AA,-\nMI,F,+,A,Aa,1\nRM,M,+,A,aa,2\nTO,m,-,A,aa,?\n"
    )
    assert table["province"].tolist() == ["NA", "MI", "RM", "TO"]
    assert table.isna().sum().tolist() == [0, 1, 0, 0, 0, 2]
    assert table.nunique().tolist() == [4, 2, 2, 2, 3, 2]


def test_markup_formulas_and_dots_stay_text(text, tmp_path):
    names, cells = ["<b>site</b>", "=1+1", "ph.ecog"], ["<img src=x>", "=SUM(A1)", "a.b"]
    table = text(f"{','.join(names)}\n{','.join(cells)}\n")
    assert (table.columns.tolist(), table.iloc[0].tolist()) == (names, cells)


def test_a_mark_that_may_be_thousands_is_never_guessed(text):
    content = "days;event\n1.269;1\n472;0\n"
    with pytest.raises(cw.InputError, match=r"decimals or for thousands.*--decimal"):
        build_cohort(text(content), cohort_spec(time="days", event="event"))
    assert text(content, decimal=",")["days"].tolist() == [1269, 472]
    assert text(content, decimal=".")["days"].tolist() == [1.269, 472]
    assert text("days;x\n1.269;0,5\n472;1\n")["days"].tolist() == [1269, 472]
    assert text("years,x\n1.269,0\n4,1\n")["years"].tolist() == [1.269, 4]


def test_overrides(text, tmp_path):
    assert text("c,t\nŁódź,1\n".encode("cp1250"), encoding="cp1250")["c"][0] == "Łódź"
    assert text("a:b\n1:2\n", separator=":").shape == (1, 2)
    assert text("a,b\n2019,2020\n1,2\n", header_row=2).columns.tolist() == ["2019", "2020"]
    path = workbook(tmp_path / "a.xlsx", All=[["a", "b"], [1, 2], [3, 4]], Some=[["a", "b"], [5, 6]])
    assert cw.read(path, sheet="some")["a"].tolist() == [5]
    with pytest.raises(cw.InputError, match=r"“All” and “Some” have the same columns.*--sheet"):
        cw.read(path)
    with pytest.raises(cw.InputError, match=r"no sheet “Other”.*“All” and “Some”"):
        cw.read(path, sheet="Other")


def test_rows_that_hold_no_patient_are_skipped_and_counted(text):
    table = text("op,t,e\nTotal hip,1,1\nop,t,e\nTotal knee,2,0\nSum,3,1\n")
    assert table["t"].tolist() == [1, 2]
    notes = build_cohort(table, cohort_spec(time="t", event="e")).notes
    assert notes == (
        "Skipped 1 row repeating the column names.",
        "Skipped 1 row of notes or totals below the table.",
    )
    assert len(text("op,t,e\nKnee,1,1\nTotal hip,2,0\n")) == 2


def test_a_row_of_units_is_skipped_and_a_short_row_counted(text):
    table = text("t,e,age\n(days),-,years\n1,1,50\n2,0\n")
    assert table["t"].tolist() == [1, 2]
    assert (
        "fewer cells than column names in 1 row (2)"
        in build_cohort(table, cohort_spec(time="t", event="e")).notes[1]
    )


def test_the_decimal_mark_holds_beside_stray_text(text):
    table = text("t;e\n1.269;1\n<5;0\n", decimal=",")
    assert build_cohort(table, cohort_spec(time="t", event="e", recode={"t": {"<5": 2}})).time.tolist() == [
        1269,
        2,
    ]


def test_a_repeated_name_picks_neither_column(text):
    assert text("t,t,e\n1,2,1\n").columns.tolist() == ["t (1)", "t (2)", "e"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"\n \n", "empty"),
        (b"a,b\n", "no rows"),
        (b"1,2\n3,4\n", "Row 1 holds values"),
        (b"just some words\n", "no rows|one column"),
        (b"a,b,c\n1,2,3\n1,2,5,3\n4,5,6\n", "Row 2 of the data has more cells"),
        (b"a,b\n" + b"1,2\n" * 300 + b"1,2,3\n", "Row 301 of the data has more cells"),
        (b'a,b,c\n1,2,3\n1,"x,3\n4,5,6\n7,8,9\n', "quotation mark"),
        (np.random.default_rng(0).bytes(5000), "neither text"),
        (b"%PDF-1.4\n" + bytes(range(256)) * 9, "neither text"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"$FL2 cut short", "SPSS file cannot be read"),
        (b"PAR1\x15 cut short", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_gets_a_plain_message(text, content, message):
    with pytest.raises(cw.InputError, match=message):
        text(content)


def test_a_missing_file_and_a_wrong_option(tmp_path):
    with pytest.raises(cw.InputError, match="cannot be opened"):
        cw.read(tmp_path / "none.csv")
    with pytest.raises(cw.InputError, match="no option “sep”"):
        cw.read(FILES / "clean.csv", sep=";")


def test_limits_are_above_real_use():
    assert limits.MAX_ROWS >= 2_000_000 and limits.MAX_FILE_BYTES >= 200e6 and limits.MAX_CENTERS >= 2000


def test_too_much_input_is_refused(text, tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1_000_000)
    with pytest.raises(cw.InputError, match="is 501 MB, and the limit is 500 MB"):
        cw.read(tmp_path / "big.csv")
    with pytest.raises(cw.InputError, match="5,000,001 rows"):
        text("a,b\n" + "1,2\n" * (limits.MAX_ROWS + 1))


def test_a_workbook_that_unpacks_to_something_huge_is_refused(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "corner.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "time")
        sheet.write("ALL1000000", "stray")
    with pytest.raises(cw.InputError, match="1,000,000,000 cells"):
        cw.read(tmp_path / "corner.xlsx")
    monkeypatch.setattr("centerwise.data.formats.workbook.MAX_UNPACKED_BYTES", 2_000_000)
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 3_000_000)
    with pytest.raises(cw.InputError, match="unpacks to 3 MB"):
        cw.read(tmp_path / "packed.xlsx")
