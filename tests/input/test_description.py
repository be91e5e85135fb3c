"""Profiles, suggestions and the tables that describe a cohort."""

import pandas as pd

import centerwise as cw
from centerwise.analysis.description import Description, describe, describe_baseline
from centerwise.data.building import build_cohort
from centerwise.data.groups import GroupSpec, assign_groups
from centerwise.data.keywords import cohort_spec
from centerwise.data.profiles import column_problems, profile_table, suggest_columns
from centerwise.report.blocks import cell_text
from centerwise.report.description import baseline_sections, center_tables

TABLE = pd.DataFrame(
    {
        "Surname": list("abcdefg"),
        "date_of_birth": ["1950-01-13"] * 7,
        "site": list("AAAABBC"),
        "town": list("xxxxyyz"),
        "fu_months": [1, 2, 3, 4, 5, 6, None],
        "died": [1, 0, 1, 0, 1, 1, 0],
        "risk score": [0, 0, 0, 1, 1, 1, 1],
        "age": [10, 20, 30, 40, 50, 60, 70],
        "sex": ["F", "M", None, "F", "F", "F", "M"],
        "crp": ["1", "2", "<5", "3", "4", "5", "6"],
    }
)
ROLES = {"time": "fu_months", "event": "died", "center": "site", "index": "risk score"}


def texts(table):
    return [[cell_text(cell) for cell in row] for row in table.rows]


def test_suggestions_identifiers_and_problems():
    profiles = profile_table(TABLE)
    assert suggest_columns(profiles).model_dump(exclude_none=True) == ROLES | {"unit": "months"}
    identifiers = {profile.name: profile.identifier for profile in profiles if profile.identifier}
    assert identifiers == {"Surname": "a name", "date_of_birth": "a date of birth"}
    (problem,) = column_problems(TABLE, cohort_spec(**ROLES), profiles)
    assert problem.cause == "Column “crp” should hold numbers, but has “<5” (1 row)."


def test_table_by_center():
    description = describe(build_cohort(TABLE, cohort_spec(**ROLES)), GroupSpec())
    # In A the reverse curve falls to 2/3 at month 2 and to 0 at month 4. In B no one is censored.
    assert texts(center_tables(description)[0])[1:] == [
        ["A", "4", "2", "4", "75%", "25%", "0"],
        ["B", "2", "2", "–", "0%", "100%", "0"],
        ["C", "0", "0", "–", "–", "–", "1"],
    ]
    assert Description.model_validate_json(description.model_dump_json()) == description


def test_median_follow_up_of_the_lung_trial():
    cohort = build_cohort(cw.example("lung"), cohort_spec(time="time", event="status", event_values=2))
    assert describe(cohort).overall.follow_up == 588  # R: survfit(Surv(time, status == 1) ~ 1, lung)


def test_baseline_shows_no_identifier_and_gives_no_coded_center_away():
    spec = cohort_spec(**ROLES, code_centers=True)
    cohort = build_cohort(TABLE, spec)
    baseline = describe_baseline(TABLE, spec, cohort, assign_groups(cohort.index, GroupSpec()))
    table = baseline_sections(baseline)[0].blocks[0]
    assert [row for row in texts(table) if not row[0].startswith("risk score")] == [
        ["Patients", "3", "3", "6"],
        ["age", "20 (15 to 25)", "50 (45 to 55)", "35 (22.5 to 47.5)"],
        ["sex: F", "1 (50%)", "3 (100%)", "4 (80%)"],
        ["sex: M", "1 (50%)", "0 (0%)", "1 (20%)"],
        ["sex: missing", "1", "0", "1"],
    ]
    assert "“crp”" in table.note


def test_baseline_leaves_out_a_serial_number_and_writes_years_plainly():
    table, spec = cw.example("rotterdam"), cohort_spec(time="rtime", event="recur", index="nodes")
    cohort = build_cohort(table, spec)
    baseline = describe_baseline(table, spec, cohort, assign_groups(cohort.index, GroupSpec()))
    overall = {row[0]: row[-1] for row in texts(baseline_sections(baseline)[0].blocks[0])}
    assert "pid" not in overall
    assert overall["year"] == "{1:.0f} ({0:.0f} to {2:.0f})".format(
        *table["year"].quantile([0.25, 0.5, 0.75])
    )


def test_levels_follow_their_scale_whatever_words_they_share():
    levels = tuple(f"{step} risk of progression" for step in ("Low", "Intermediate", "High"))
    table = pd.DataFrame({"t": [1, 2, 3], "e": [1, 0, 1], "x": sorted(levels)})
    assert build_cohort(table, cohort_spec(time="t", event="e", index="x")).index.levels == levels
