"""Chained equations with predictive mean matching."""

import numpy as np
from numpy.typing import NDArray

from centerwise.kernels import compiled
from centerwise.kernels.cox import Array, cholesky, solve

Rows = NDArray[np.int64]

DONORS = 5  # a missing value is copied from one of this many nearest patients
MOST_CANDIDATES = 200
DIGIT = 11  # bits that one pass of the sort orders
MOST_EXPECTED = 6.0  # keeps one patient who outlived a high risk from steering a regression


@compiled
def _regress(gram: Array, cross: Array) -> tuple[Array, Array]:
    """Coefficients and the factor of their precision, under a normal prior worth one patient.

    The prior keeps a column that is collinear or constant among the donors from wrecking the draw.
    """
    factor = gram.copy()
    for a in range(len(factor)):
        factor[a, a] += 1.0
    cholesky(factor, 0.0)
    return solve(factor, cross), factor


@compiled
def predicted_means(
    z: Array, used: Rows, target: int, donors: Rows, takers: Rows, cluster: Rows, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Regress column `target` on the columns `used`, with a normal intercept for each cluster.

    Donors are predicted from the estimates and takers from a draw of the posterior, which is what carries
    the uncertainty of the regression into the imputations. The intercepts' variance is a moment estimate.
    """
    n, p, clusters = len(donors), len(used), cluster.max() + 1
    x, y = np.empty((n, p)), np.empty(n)
    sums, totals, sizes = np.zeros((clusters, p)), np.zeros(clusters), np.zeros(clusters)
    squares = 0.0
    for i in range(n):
        row = np.uint64(donors[i])
        own = np.uint64(cluster[row])
        for a in range(p):
            x[i, a] = z[row, np.uint64(used[a])]
        if clusters > 1:
            for a in range(p):
                sums[own, a] += x[i, a]
        y[i] = z[row, target]
        totals[own] += y[i]
        sizes[own] += 1.0
        squares += y[i] * y[i]
    gram, cross = x.T @ x, y @ x
    beta, factor = _regress(gram, cross)

    ratio = 0.0  # the intercepts' variance over the residual variance
    if clusters > 1:
        explained = sums @ beta
        residual, between, seen, crowding = squares - float(beta @ cross), 0.0, 0, 0.0
        for c in range(clusters):
            if sizes[c]:
                between += (totals[c] - explained[c]) ** 2 / sizes[c]
                seen += 1
                crowding += sizes[c] ** 2 / n
        if seen > 1 and n > seen + p:
            within = max(residual - between, 1e-6 * residual + 1e-12) / (n - seen - p + 1)
            ratio = max(between / within - (seen - 1), 0.0) / (n - crowding)
    if ratio > 0.0:
        for c in range(clusters):
            share = ratio / (1.0 + ratio * sizes[c])
            squares -= share * totals[c] ** 2
            for a in range(p):
                cross[a] -= share * sums[c, a] * totals[c]
                for b in range(a + 1):
                    gram[a, b] -= share * sums[c, a] * sums[c, b]
        beta, factor = _regress(gram, cross)

    chi_square = max(rng.chisquare(max(n - p, 1)), 1e-12)
    sigma = np.sqrt(max(squares - float(beta @ cross), 0.0) / chi_square)
    # With precision L L' and e standard normal, (L L')⁻¹ L e has the covariance of the posterior.
    noise = np.zeros(p)
    for a in range(p):
        e = sigma * rng.standard_normal()
        for b in range(a, p):
            noise[b] += factor[b, a] * e
    drawn = solve(factor, noise)
    for a in range(p):
        drawn[a] += beta[a]

    intercept, drawn_intercept = np.zeros(clusters), np.zeros(clusters)
    if ratio > 0.0:
        explained, drawn_explained = sums @ beta, sums @ drawn
        for c in range(clusters):
            share = ratio / (1.0 + ratio * sizes[c])
            intercept[c] = share * (totals[c] - explained[c])
            drawn_intercept[c] = share * (totals[c] - drawn_explained[c])
            drawn_intercept[c] += sigma * np.sqrt(share) * rng.standard_normal()
    offered, wanted = x @ beta, np.empty(len(takers))
    for i in range(n):
        offered[i] += intercept[cluster[donors[i]]]
    for i in range(len(takers)):
        value = drawn_intercept[cluster[takers[i]]]
        for a in range(p):
            value += z[takers[i], used[a]] * drawn[a]
        wanted[i] = value
    return offered, wanted


@compiled
def _in_order(values: Array) -> Rows:
    """Positions from the least value up, to within 2^-44 of their range: a radix sort, linear in the values."""
    n, low, mask = len(values), values.min(), np.uint64((1 << DIGIT) - 1)
    scale = (2.0 ** (4 * DIGIT) - 1) / max(values.max() - low, 1e-100)
    keys, order, moved = np.empty(n, np.uint64), np.arange(n), np.empty(n, np.int64)
    for i in range(n):
        keys[i] = np.uint64((values[i] - low) * scale)
    for digit in range(4):
        shift, starts = np.uint64(digit * DIGIT), np.zeros((1 << DIGIT) + 1, np.uint32)
        for key in keys:
            starts[(key >> shift & mask) + np.uint64(1)] += 1
        for bucket in range(1 << DIGIT):
            starts[bucket + 1] += starts[bucket]
        for position in order:
            place = keys[np.uint64(position)] >> shift & mask
            moved[starts[place]] = position
            starts[place] += 1
        order, moved = moved, order
    return order


@compiled
def match(offered: Array, wanted: Array, rng: np.random.Generator) -> Rows:
    """For each wanted value, the position of one of the nearest offered values, at random."""
    n = len(offered)
    order = _in_order(offered)
    ranked, first, size = np.empty(n), np.empty(n, np.int64), np.zeros(n, np.int64)
    for i in range(n):
        ranked[i] = offered[order[i]]
        first[i] = first[i - 1] if i and ranked[i] - ranked[i - 1] < 1e-12 else i
        size[first[i]] += 1
    chosen = np.empty(len(wanted), np.int64)
    for i in range(len(wanted)):
        value, below, span = wanted[i], -1, n + 1
        while span > 1:  # a bisection with no branch to mispredict
            half = span >> 1
            below += half * (ranked[np.uint64(below + half)] < value)
            span -= half
        pick, above = 0, below + 1
        for _ in range(1 + int(rng.random() * min(DONORS, n))):
            if above == n or (below >= 0 and value - ranked[below] <= ranked[above] - value):
                pick, below = below, below - 1
            else:
                pick, above = above, above + 1
        # Equally near donors take turns, or a few of them would stand for a whole block of like patients.
        pick = first[pick]
        if size[pick] > 1:
            pick += int(rng.random() * size[pick])
        chosen[i] = order[pick]
    return chosen


@compiled
def match_levels(offered: Array, wanted: Array, rng: np.random.Generator) -> Rows:
    """`match` on the predicted share of every level but the last, so that no order is forced on the levels.

    The nearest of one donor in DONORS, drawn at random, is about as near as a random one of the DONORS
    nearest, and needs no search structure.
    """
    n, chosen = len(offered), np.zeros(len(wanted), np.int64)
    for i in range(len(wanted)):
        least = np.inf
        for _ in range(min(1 + n // DONORS, MOST_CANDIDATES)):
            donor, distance, last = int(rng.random() * n), 0.0, 0.0
            for a in range(offered.shape[1]):
                gap = offered[donor, a] - wanted[i, a]
                distance, last = distance + gap * gap, last + gap
            if distance + last * last < least:
                chosen[i], least = donor, distance + last * last
    return chosen


@compiled
def chain(
    z: Array,
    edges: Rows,
    missing: NDArray[np.bool_],
    sample: Rows,
    cluster: Rows,
    baseline: Array,
    effects: Array,
    first: int,
    last: int,
    rng: np.random.Generator,
) -> Rows:
    """Fill `z` (rows, columns) in place, and return the row that each value came from: (variables, rows).

    Complete columns come first. Incomplete variable j holds columns `edges[j]` to `edges[j + 1]`: one for a
    number, and an indicator for each level but the last of a category. `sample` lists the rows to learn from,
    which may repeat, and must hold an observed value of each variable.

    It runs the sweeps from `first` to before `last`. Sweep 0 uses only what is already filled in, so under a
    monotone pattern the chain starts at its target. Later sweeps keep in column 0 each row's expected events
    from the other variables: `baseline` times exp of their columns times `effects`.
    """
    variables, rows = missing.shape
    source = np.empty((variables, rows), np.int64)
    donors, takers, used = np.empty(len(sample), np.int64), np.empty(rows, np.int64), np.arange(z.shape[1])
    for sweep in range(first, last):
        for j in range(variables):
            start, stop = edges[j], edges[j + 1]
            p = z.shape[1] - (stop - start) if sweep else start
            for a in range(p):
                used[a] = a if a < start else a + stop - start
            if sweep:
                others = effects.copy()
                others[start:stop] = 0.0
                for row, predictor in enumerate(z @ others):
                    z[row, 0] = min(baseline[row] * np.exp(predictor), MOST_EXPECTED)
            n = m = 0
            for row in sample:
                donors[n] = row
                n += not missing[j, row]
            for row in range(rows):
                source[j, row] = takers[m] = row
                m += missing[j, row]
            offered, wanted = np.empty((n, stop - start)), np.empty((m, stop - start))
            for a in range(stop - start):
                fitted, drawn = predicted_means(z, used[:p], start + a, donors[:n], takers[:m], cluster, rng)
                for i in range(n):
                    offered[i, a] = fitted[i]
                for i in range(m):
                    wanted[i, a] = drawn[i]
            if stop - start == 1:
                chosen = match(offered.ravel(), wanted.ravel(), rng)
            else:
                chosen = match_levels(offered, wanted, rng)
            for i in range(m):
                row, donor = takers[i], donors[chosen[i]]
                source[j, row] = donor
                for a in range(start, stop):
                    z[row, a] = z[donor, a]
    return source
