"""The check of proportional hazards."""

from centerwise.figures import theme
from centerwise.models.hazards import TermOverTime


def schoenfeld_figure(term: TermOverTime, unit: str | None) -> theme.Figure:
    """A term's coefficient over time, from its scaled Schoenfeld residuals."""
    hover = "time %{x:.3g}: %{y:.2f}<extra></extra>"
    points = theme.line(term.time, term.residual, "Mean scaled Schoenfeld residual", hovertemplate=hover)
    return theme.figure(
        [
            *theme.band(term.time, term.low, term.high),
            points | {"mode": "markers", "marker": {"color": theme.MUTED, "size": 6}},
            theme.line(term.time, term.smooth, "Trend", hovertemplate=hover),
        ],
        height=320,
        xaxis=theme.axis(f"Time ({unit})" if unit else "Time", rangemode="tozero"),
        yaxis=theme.axis("Coefficient (log hazard ratio)"),
        shapes=[theme.rule(y=term.coefficient, color=theme.ACCENT, dash="dash"), theme.rule(y=0)],
    )
