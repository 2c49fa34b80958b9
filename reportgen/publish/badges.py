"""Badges: an SVG for any site, and the JSON that shields.io reads from a public one."""

import json

from reportgen.phrases import shortened
from reportgen.publish.folder import Shelf
from reportgen.publish.plan import Plan

_COLOURS = {"ok": "#17744a", "failed": "#b92d26", "missed": "#b92d26", "attention": "#8a5a00", "pending": "#2459b8"}


def put_badges(plan: Plan, shelf: Shelf, stamp: int, folder: str, label: str, message: str, standing: str) -> None:
    label, colour = shortened(label, 40), _COLOURS.get(standing, "#566173")
    shelf.put(
        stamp, f"{folder}badge.svg", plan.templates.render("badge.svg", label=label, message=message, colour=colour)
    )
    endpoint = {"schemaVersion": 1, "label": label, "message": message, "color": colour.lstrip("#")}
    shelf.put(stamp, f"{folder}badge.json", json.dumps(endpoint) + "\n")
