"""Figures that repeat for each comparison or measure, shown one set at a time."""

from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from centerwise.report.blocks import Chart, Section
from centerwise_app import ui


def opens_with(section: Section, kind: str) -> bool:
    """Whether its first block is a figure of this kind, for any comparison."""
    return any(isinstance(block, Chart) and block.key.startswith(f"{kind}-") for block in section.blocks[:1])


def figure_tabs(tabs_id: str, names: Sequence[str], sections: Sequence[Section]) -> Component:
    """A tab for each section, in place of its title. Only the open one is drawn."""
    panels = [ui.draw([Section("", each.blocks)], f"{tabs_id}-{at}") for at, each in enumerate(sections)]
    if len(panels) == 1:
        return html.Div(panels[0], id=tabs_id)
    named: dict[str, Any] = {"aria-label": "Figures for"}
    tabs = dmc.TabsList([dmc.TabsTab(name, value=str(at)) for at, name in enumerate(names)], **named)
    return dmc.Tabs(
        [tabs, *(dmc.TabsPanel(panel, value=str(at)) for at, panel in enumerate(panels))],
        id=f"{tabs_id}-tabs",
        value="0",
        keepMounted=False,
        className="figure-tabs",
        persistence=len(panels),
        persistence_type="memory",
    )
