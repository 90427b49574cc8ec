"""Generated sample data, with the truth."""

from lfkit.datasets.households import People, people
from lfkit.datasets.shops import Products, products

__all__ = ["People", "Products", "people", "products"]
