from .discoverer import Discoverer as Discoverer
from .oracle import DiscoveryOracle as DiscoveryOracle
from .reading.raw import map_tables as map_tables
