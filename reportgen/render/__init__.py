"""Laying out what analysis found: view models, charts, HTML, CSV and PDF. Nothing here judges."""
