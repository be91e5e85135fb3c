"""The check of proportional hazards."""

from centerwise.figures.theme import ACCENT, MUTED, Figure, axis, band, dots, figure, line, rule
from centerwise.models.hazards import TermOverTime


def schoenfeld_figure(term: TermOverTime, unit: str | None) -> Figure:
    """A term's coefficient over time, from its scaled Schoenfeld residuals."""
    hover = "time %{x:.3g}: %{y:.2f}<extra></extra>"
    return figure(
        [
            *band(term.time, term.low, term.high),
            dots(
                term.time,
                term.residual,
                "Mean scaled Schoenfeld residual",
                {"color": MUTED, "size": 6},
                hovertemplate=hover,
            ),
            line(term.time, term.smooth, "Trend", hovertemplate=hover),
        ],
        height=320,
        xaxis=axis(f"Time ({unit})" if unit else "Time", rangemode="tozero"),
        yaxis=axis("Coefficient (log hazard ratio)"),
        shapes=[rule(y=term.coefficient, color=ACCENT, dash="dash"), rule(y=0)],
    )
