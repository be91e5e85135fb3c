"""The 21 settings of section 5 of Legrand et al., and the figures printed in its Table 4."""

from centerwise.simulation.specification import Design
from centerwise.simulation.summaries import PARAMETERS, STATISTICS

PAPER_REPLICATES = 250
_SHARES = (0.25, 0.5, 0.75)  # the paper calls these shares of the good group, but they fit only the poor one

# In ten-thousandths, by the two variances. The rows are STATISTICS, and the columns PARAMETERS at each share.
# None stands where our copy's last block has slipped out of its rows.
# fmt: off
_TABLE_4: dict[tuple[float, float], tuple[tuple[int | None, ...], ...]] = {
    (0, 0): (
        (   18,   21,   50,     -32,   15,   22,      21,   13,   14),
        ( 7376,    0,    0,    7687,   17,   23,    7420,    0,    0),
        (  591,   38,   91,     484,   30,   48,     589,   32,   37),
        (  579,   79,  246,     525,   73,  127,     634,   66,   80),
    ),
    (0, 0.04): (
        (   47,   24,  -35,      94,   33,  -57,      77,   51,  -33),
        ( 7397,    0,  358,    7491,    0,  333,    7489,    0,  353),
        (  695,   42,  272,     695,   53,  191,     767,   77,  181),
        (  687,   92,  417,     627,  108,  261,     723,  149,  232),
    ),
    (0, 0.08): (
        (  150,   26, -203,     113,   34, -123,      46,   63, -103),
        ( 7491,    0,  500,    7520,    0,  617,    7410,    0,  674),
        (  769,   49,  301,     677,   56,  296,     855,  108,  256),
        (  723,   97,  545,     695,  123,  393,     792,  182,  355),
    ),
    (0.04, 0.04): (
        (  138,    8,  -22,      28,   10,  -28,     -46,    5,   26),
        ( 7484,  391,  310,    7403,  388,  342,    7319,  400,  408),
        (  700,  182,  336,     679,  203,  247,     716,  246,  274),
        (  676,  229,  453,     637,  238,  336,     738,  282,  329),
    ),
    (0.08, 0): (
        (  -49,  -32,   85,      16,  -30,   67,     -39,  -65,   88),
        ( 7286,  727,    0,    7418,  752,    0,    7367,  710,    1),
        (  543,  274,  168,     550,  256,  110,     643,  293,  137),
        (  587,  342,  316,     537,  351,  235,     648,  337,  251),
    ),
    (0.08, 0.04): (
        (   47,   12,   17,      38,  -44,   22,     -88,   28,   13),
        ( 7419,  812,  417,    7426,  726,  407,    7227,  768,  352),
        (  687,  295,  352,     648,  301,  280,     725,  359,  306),
        (  689,  363,  503,     652,  355,  376,     732,  405,  377),
    ),
    (0.08, 0.08): (
        (  147,    5,   11,      -8,   31,  -20,     -48,  -50, None),
        ( 7514,  796,  762,    7370,  820,  724,    7302, None, None),
        (  793,  277,  451,     780,  334,  408,    None, None, None),
        (  784,  363,  614,     733,  398, None,    None, None, None),
    ),
}
# fmt: on

PAPER_DESIGNS = tuple(
    Design(share_poor=share, center_variance=center, index_variance=index)
    for center, index in _TABLE_4
    for share in _SHARES
)


def printed(design: Design, parameter: str) -> dict[str, float]:
    """The statistics that can be read for one of `PAPER_DESIGNS`."""
    block = _TABLE_4[design.center_variance, design.index_variance]
    column = len(PARAMETERS) * _SHARES.index(design.share_poor) + PARAMETERS.index(parameter)
    cells = zip(STATISTICS, (row[column] for row in block), strict=True)
    return {statistic: cell / 10_000 for statistic, cell in cells if cell is not None}
