"""A simulation study: ours against the printed Table 4, and the power of one's own design."""

from typing import Any

import numpy as np

from centerwise.analysis.simulation import AGREEMENT, ENOUGH_POWER, Setting, Simulation
from centerwise.data.timeline import round_step
from centerwise.figures.labels import room_for
from centerwise.figures.theme import (
    ACCENT,
    INK,
    MUTED,
    PRIMARY,
    Figure,
    axis,
    band,
    dots,
    figure,
    group_color,
    line,
    margin,
    rule,
    translucent,
)
from centerwise.formatting import decimal, percent, percent_estimate, ratio_range
from centerwise.simulation.planning import center_ratios
from centerwise.simulation.summaries import PARAMETERS, STATISTICS

NAMES = {
    "log_hr": "Log hazard ratio",
    "center_variance": "Center variance",
    "index_variance": "Index variance",
    "bias": "Bias",
    "median": "Median",
    "empirical_sd": "Empirical SD",
    "model_sd": "Model SD",
}


def setting_name(setting: Setting) -> str:
    """For example "σ₀² = 0.08, σ₁² = 0.04, 25% poor"."""
    return f"σ₀² = {setting.center_variance:g}, σ₁² = {setting.index_variance:g}, {percent(setting.share_poor)} poor"


def _hover(setting: Setting, parameter: str, statistic: str) -> str:
    found = setting.estimates[parameter]
    ours = f"{decimal(getattr(found, statistic), 4)} ± {decimal(getattr(found.monte_carlo_se, statistic), 4)}"
    theirs = decimal(found.printed[statistic], 4) if statistic in found.printed else "illegible"
    title = f"{NAMES[parameter]}, {NAMES[statistic]}"
    return f"<b>{title}</b><br>{setting_name(setting)}<br>Simulated {ours}<br>Printed {theirs}"


def agreement_figure(result: Simulation) -> Figure:
    """Every cell of Table 4 as a tile, colored by how far ours is from it."""
    cells = [(parameter, statistic) for parameter in PARAMETERS for statistic in STATISTICS]
    distance = [[each.estimates[p].difference.get(s) for p, s in cells] for each in result.settings]
    names, top = [setting_name(each) for each in result.settings], 2 * AGREEMENT
    tiles = {
        "type": "heatmap",
        "x": [[NAMES[p] for p, _ in cells], [NAMES[s].replace("Empirical", "Emp.") for _, s in cells]],
        "y": names,
        "z": distance,
        "text": [
            [
                f"{decimal(getattr(each.estimates[p], s), 4)}<br>{decimal(each.estimates[p].printed.get(s), 4)}"
                for p, s in cells
            ]
            for each in result.settings
        ],
        "texttemplate": "%{text}",
        "textfont": {"size": 11, "color": INK},
        "customdata": [[_hover(each, *cell) for cell in cells] for each in result.settings],
        "hovertemplate": "%{customdata}<extra></extra>",
        "zmin": -top,
        "zmax": top,
        "colorscale": [
            [0, "#5fb0e0"],
            [0.25, "#a9d3ee"],
            [0.25, "#f1f4f6"],
            [0.75, "#f1f4f6"],
            [0.75, "#f8cfa3"],
            [1, "#f0a050"],
        ],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    bare: dict[str, Any] = {"showgrid": False, "showline": False, "fixedrange": True, "ticks": ""}
    return figure(
        [tiles],
        height=90 + 33 * len(result.settings),
        xaxis=axis(side="top", tickangle=0, tickfont={"size": 12}, **bare),
        yaxis=axis(autorange="reversed", tickfont={"size": 12}, **bare),
        margin=margin(room_for(names, 12), 8, 64, 8),
    )


def printed_figure(result: Simulation, statistic: str) -> Figure:
    """One statistic in all settings, ours against the printed one."""
    traces, ends = [], [0.0]
    for position, parameter in enumerate(PARAMETERS):
        settings = [each for each in result.settings if statistic in each.estimates[parameter].printed]
        found = [each.estimates[parameter] for each in settings]
        shift = np.array([each.truth * (statistic == "median") for each in found])
        theirs = [each.printed[statistic] for each in found] - shift
        ours = [getattr(each, statistic) for each in found] - shift
        color, differs = group_color(position, 4), [abs(e.difference[statistic]) > AGREEMENT for e in found]
        errors = [getattr(each.monte_carlo_se, statistic) for each in found]
        symbol, outline = ("circle", "square", "diamond")[position], [2 * each for each in differs]
        traces.append(
            dots(
                theirs,
                ours,
                NAMES[parameter],
                {"color": color, "size": 8, "symbol": symbol, "line": {"color": INK, "width": outline}},
                error_y={"array": errors, "width": 0, "thickness": 1, "color": color},
                customdata=[_hover(each, parameter, statistic) for each in settings],
                hovertemplate="%{customdata}<extra></extra>",
            )
        )
        ends += [*theirs, *ours]
    span = [min(ends), max(ends)]
    diagonal = line(span, span, "", MUTED, width=1, dash="dot", hoverinfo="skip", showlegend=False)
    return figure(
        [diagonal, *traces],
        height=360,
        margin=margin(top=64),
        xaxis=axis("Printed in Table 4"),
        yaxis=axis("Simulated here"),
    )


def power_figure(result: Simulation) -> Figure:
    """The chance of detection against the heterogeneity, on the scale of its standard deviation."""
    design, power = result.options.design, result.power
    sds = np.sqrt([each.index_variance for each in power])
    low, high = np.transpose([each.detected.interval for each in power])
    ranges = [ratio_range(center_ratios(design.log_hr, each.index_variance)) for each in power]
    curve = line(
        sds,
        [each.detected.value for each in power],
        "Chance of detection",
        mode="lines+markers",
        customdata=[
            f"Index variance {each.index_variance:g}<br>Hazard ratios {span}<br>"
            f"Detected in {percent_estimate(each.detected, 0)}"
            for each, span in zip(power, ranges, strict=True)
        ],
        hovertemplate="%{customdata}<extra></extra>",
    )
    asked = [design.index_variance**0.5], [result.detected.value]
    own = dots(*asked, "The size you asked about", {"size": 14, "color": ACCENT}, hoverinfo="skip")
    ticks = np.arange(0, 1.001 * sds[-1], round_step(sds[-1], 7)) ** 2
    labels = [
        f"{tick:.3g}<br>{ratio_range(center_ratios(design.log_hr, tick)) if tick else 'all alike'}"
        for tick in ticks
    ]
    title = "Index variance, and the hazard ratios of 95% of centers"
    return figure(
        [*band(sds, low, high), curve, own],
        height=390,
        margin=margin(bottom=74),
        xaxis=axis(title, tickvals=np.sqrt(ticks).tolist(), ticktext=labels, tickangle=0),
        yaxis=axis("Trials that detect it", tickformat=".0%", range=[0, 1.04]),
        shapes=[rule(y=ENOUGH_POWER), rule(y=0.05)],
    )


def estimates_figure(result: Simulation, parameter: str) -> Figure:
    """How one variance's estimate varies from trial to trial."""
    values, truth = result.draws[:, PARAMETERS.index(parameter)], getattr(result.options.design, parameter)
    counts, edges = np.histogram(values, 24, (0, max(values.max(), 1.1 * truth, 1e-3)))
    bars = {
        "type": "bar",
        "x": ((edges[1:] + edges[:-1]) / 2).tolist(),
        "y": counts.tolist(),
        "marker": {"color": translucent(PRIMARY, 0.6)},
        "hovertemplate": "%{y} trials near %{x:.3f}<extra></extra>",
    }
    label = {"x": truth, "y": 1, "yref": "y domain", "yanchor": "bottom", "showarrow": False}
    return figure(
        [bars],
        height=280,
        bargap=0.08,
        xaxis=axis(f"Estimated {NAMES[parameter].lower()}", showgrid=False),
        yaxis=axis("Trials"),
        shapes=[rule(x=truth, color=ACCENT, dash="solid")],
        annotations=[label | {"text": f"Truth {truth:g}", "font": {"color": ACCENT}}],
    )
