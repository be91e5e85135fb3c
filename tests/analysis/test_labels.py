"""Long names along an axis still tell the centers apart."""

import pytest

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
