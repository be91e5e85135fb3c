"""Every term that the model could hold, laid out as one pool of columns that all resamples share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from centerwise.development.options import options, principal_components
from centerwise.development.specification import DevelopmentSpec
from centerwise.development.terms import Categorical, Component, Interaction, Numeric, Terms
from centerwise.errors import InputError
from centerwise.kernels.cox import Array
from centerwise.kernels.refit import Mask

Places = NDArray[np.int64]
Forms = tuple[int, ...]
"""Which of its options each main effect takes."""

MOST_PARAMETERS = 300


@dataclass(frozen=True)
class Layout:
    """The full model for one choice of forms: the main effects, then the interactions.

    Attributes
    ----------
    main, left, right
        The pool's columns that are main effects, and the pairs that are multiplied.
    edges
        Term j has the design's columns edges[j] to edges[j + 1].
    df
        Each term's columns, and one more for each power that the data chose.
    parents
        The terms that each term needs.
    """

    forms: Forms
    terms: Terms
    names: tuple[str, ...]
    main: Places
    left: Places
    right: Places
    edges: Places
    df: tuple[int, ...]
    parents: tuple[tuple[int, ...], ...]
    forced: frozenset[int]

    def design(self, pool: Array) -> Array:
        """The design matrix of a pool's rows."""
        main = pool if len(self.main) == pool.shape[1] else pool.take(self.main, axis=1)
        if not len(self.left):
            return main
        return np.hstack((main, pool.take(self.left, axis=1) * pool.take(self.right, axis=1)))

    def active(self, kept: frozenset[int]) -> Mask:
        """The design's columns that belong to the kept terms."""
        return np.array([term in kept for term in range(len(self.df))]).repeat(
            self.edges[1:] - self.edges[:-1]
        )


class Candidates:
    """The options of each main effect, from the `observed` predictors and their `completed` copies."""

    def __init__(
        self, spec: DevelopmentSpec, observed: pd.DataFrame, completed: Sequence[pd.DataFrame]
    ) -> None:
        check_names(spec)
        self.spec = spec
        self.options: list[tuple[Numeric | Categorical | Component, ...]] = [
            options(predictor, observed[predictor.column]) for predictor in spec.predictors
        ]
        for number, group in enumerate(spec.components):
            prefix = "PC" if len(spec.components) == 1 else f"PC{number + 1}."
            self.options += [(each,) for each in principal_components(group, pd.concat(completed), prefix)]
        self.labels = [choices[0].label for choices in self.options]
        # Fractional polynomials share their columns, so the pool holds 16 for a predictor and not 80.
        pool: dict[tuple[int, str], int] = {}
        self.places = [
            [np.array([pool.setdefault((j, name), len(pool)) for name in term.names]) for term in choices]
            for j, choices in enumerate(self.options)
        ]
        self.names = [name for _, name in pool]
        self.first: Forms = (0,) * len(self.options)
        self.open = [j for j, choices in enumerate(self.options) if len(choices) > 1]
        self._layouts: dict[Forms, Layout] = {}
        if self.parameters > MOST_PARAMETERS:
            raise InputError(
                f"These terms have {self.parameters:,} parameters, and a model may have {MOST_PARAMETERS}."
            )

    @property
    def parameters(self) -> int:
        """The degrees of freedom of the largest model that the data could choose."""
        largest = self.layout(tuple(len(choices) - 1 for choices in self.options))
        timed = self.timed(largest)
        return sum(largest.df) + len(timed)

    def timed(self, layout: Layout) -> Places:
        """The design's columns that change with log time: a number's first, or all of a category's."""
        if self.spec.log_time is None:
            return np.empty(0, np.int64)
        j = self.labels.index(self.spec.log_time)
        span = np.arange(layout.edges[j], layout.edges[j + 1])
        return span if isinstance(self.options[j][0], Categorical) else span[:1]

    def pool(self, frame: pd.DataFrame) -> Array:
        """Every column of every option, for predictors with no missing value."""
        pool, filled = np.empty((len(frame), len(self.names))), 0
        for choices, places in zip(self.options, self.places, strict=True):
            for term, columns in zip(choices, places, strict=True):
                if columns.max() >= filled:
                    pool[:, columns], filled = term.design(frame), columns.max() + 1
        return pool

    def layout(self, forms: Forms) -> Layout:
        """The full model with these forms."""
        if forms not in self._layouts:
            self._layouts[forms] = self._lay_out(forms)
        return self._layouts[forms]

    def _lay_out(self, forms: Forms) -> Layout:
        spec = self.spec
        mains = [choices[form] for choices, form in zip(self.options, forms, strict=True)]
        places = [choices[form] for choices, form in zip(self.places, forms, strict=True)]
        pairs = [(self.labels.index(left), self.labels.index(right)) for left, right in spec.interactions]
        products = [Interaction.model_validate({"left": mains[a], "right": mains[b]}) for a, b in pairs]
        terms = Terms(terms=(*mains, *products))
        df = [len(term.names) for term in terms.terms]
        edges = np.cumsum([0, *df])
        for j, predictor in enumerate(spec.predictors):
            if predictor.form in ("fp1", "fp2") and forms[j]:
                df[j] *= 2
        factors = np.array([(i, k) for a, b in pairs for i in places[a] for k in places[b]], np.int64)
        left, right = factors.reshape(-1, 2).T
        forced = frozenset(
            j
            for j, predictor in enumerate(spec.predictors)
            if predictor.keep or predictor.column in (spec.treatment, spec.log_time)
        )
        parents = (*[()] * len(mains), *pairs)
        return Layout(
            forms, terms, terms.names, np.concatenate(places), left, right, edges, tuple(df), parents, forced
        )


def check_names(spec: DevelopmentSpec) -> None:
    """Refuse a specification whose parts do not fit together."""
    if not spec.columns:
        raise InputError("Choose at least one predictor.")
    names = [predictor.column for predictor in spec.predictors]
    reduced = [column for group in spec.components for column in group.columns]
    for name, count in Counter(names + reduced).items():
        if count > 1:
            raise InputError(f"“{name}” is listed twice among the predictors and principal components.")
    roles = [("the treatment", spec.treatment), ("the term in log time", spec.log_time)]
    for role, column in roles + [("in an interaction", name) for pair in spec.interactions for name in pair]:
        if column is not None and column not in names:
            raise InputError(f"“{column}” is {role}, so it must also be one of the predictors.")
    for pair, count in Counter(frozenset(pair) for pair in spec.interactions).items():
        if len(pair) < 2 or count > 1:
            raise InputError(f"The interaction of “{min(pair)}” and “{max(pair)}” repeats a term. Remove it.")
    if spec.strata in spec.columns:
        raise InputError(f"“{spec.strata}” cannot be both a predictor and the strata.")
    if spec.log_time and spec.frailty != "none":
        raise InputError("A model can have a term in log time or a center frailty, but not both.")
