"""Long names along an axis still tell the centers apart."""

import pytest

import centerwise as cw
from centerwise.figures.labels import short_labels

CITIES = ("Amsterdam", "Rotterdam", "Leuven")


@pytest.mark.parametrize(
    "pattern", ["University Medical Center {}, Department of Urology", "{} Regional Teaching Hospital Trust"]
)
def test_the_words_that_differ_are_kept(pattern):
    short = short_labels([pattern.format(city) for city in CITIES], 20)
    assert all(city in name and len(name) <= 20 for city, name in zip(CITIES, short, strict=True))


def test_one_long_word_loses_its_middle_unless_that_is_where_it_differs():
    assert short_labels(["a" * 30 + "1", "Short"], 9) == ["aaaaa…aa1", "Short"]
    alike = [f"{'a' * 15}{digit}{'a' * 15}" for digit in "12"]
    assert short_labels(alike, 9) == alike


def test_a_forest_plot_never_shortens_which_level_is_compared_with_which():
    table = cw.example("bladder")
    names = ["Lactate dehydrogenase at the first diagnosis", "Tumor mutational burden at the first diagnosis"]
    table[names[0]] = table.stage_t1.map({0: "normal", 1: "high"})
    table[names[1]] = table.over_3_cm.map({0: "low", 1: "high"})
    options = {"predictors": names, "references": {names[0]: "normal"}, "bootstrap": 0}
    forest = cw.figures_of(cw.develop(table, time="years", event="recurrence", **options))[
        "development-forest"
    ]
    assert [label.partition("<br>")[2] for label in forest.layout.yaxis.ticktext] == [
        "high vs normal",
        "high vs low",
    ]
    assert all(name in hover for name, hover in zip(names, forest.data[0].text, strict=True))
