"""The size of each leaf in a scan or photo."""

from leafwise.measuring.page import Page, measure_page
from leafwise.measuring.sizes import LeafSize

__all__ = ["LeafSize", "Page", "measure_page"]
