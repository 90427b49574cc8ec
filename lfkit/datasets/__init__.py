"""Sample data with its truth: generated for every task, and public benchmarks for matching."""

from lfkit.datasets.downloads import abt_buy, dblp_acm, fodors_zagats
from lfkit.datasets.febrl import febrl3, febrl4
from lfkit.datasets.households import people
from lfkit.datasets.ledgers import orders
from lfkit.datasets.peaks import mountains
from lfkit.datasets.press import news
from lfkit.datasets.shops import offers, products

__all__ = [
    "abt_buy",
    "dblp_acm",
    "febrl3",
    "febrl4",
    "fodors_zagats",
    "mountains",
    "news",
    "offers",
    "orders",
    "people",
    "products",
]
