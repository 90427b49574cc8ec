"""Tables short enough to type, where counts say little about how rare a value is."""

import io

import pandas as pd
import pytest

import lfkit

# The last field of each line is the cluster that it belongs to.
TABLES = [
    """
    name|born|cluster
    Ann Lee|1990-01-31|0
    Bo Chan|1975|1
    ANN LEE|31/1/1990|0
    """,
    """
    name|phone|visits|cluster
    Ann Marie Lee||3|0
    ANN MARIE LEE|555-0101|3|0
    Ann Marie Lee|555-0101|4|0
    An Marie Lee|555-0101|3|0
    Bo Chan||1|1
    """,
    """
    first|last|city|cluster
    John|Smith|Boston|0
    Jon|Smith|Boston|0
    Mary|Smith|Boston|1
    Peter|Jones|Denver|2
    Mary|Jones|Austin|3
    """,
    """
    first|last|city|gender|cluster
    John|Smith|Boston|m|0
    Mary|Brown|Boston|f|1
    Peter|Jones|Boston|m|2
    Sue|White|Boston|f|3
    """,
    """
    name|cluster
    Acme Corp|0
    Acme Corporation|0
    Globex Inc|1
    Initech|2
    Globex Inc.|1
    Umbrella Corp|3
    """,
    """
    name|cluster
    John Smith|0
    Jon Smith|0
    Mary Jones|1
    Mary Brown|2
    Peter Parker|3
    Petter Parker|3
    """,
    """
    name|email|created|cluster
    Ann Lee|ann@x.org|2020-01-03|0
    Ann Lee|ann@x.org|2023-05-09|0
    Bo Chan|bo@x.org|2021-02-02|1
    Cy Diaz|cy@x.org|2021-02-02|2
    """,
    """
    name|email|phone|cluster
    Ann Lee|ann@x.org|555-1234|0
    Ann Lee|ann.lee@y.com|555-1234|0
    Bo Chan|bo@x.org|555-9876|1
    Cy Diaz|cy@x.org|555-4411|2
    Bo Chan|bo@x.org||1
    """,
    """
    title|year|cluster
    Deep learning for entity matching at scale|2018|0
    Deep Learning for Entity Matching at Scale.|2018|0
    A survey of blocking methods in linkage|2012|1
    A survey of graph databases in practice|2012|2
    """,
    """
    title|price|stock|cluster
    Apple iPhone 12 64GB black|699|4|0
    Apple iPhone 12 64 GB Black|689|17|0
    Samsung Galaxy S21 128GB gray|799|2|1
    Apple iPhone 13 128GB blue|799|4|2
    """,
    """
    name|address|employees|cluster
    Acme Tool and Die Company|12 Main Street Springfield|40|0
    Acme Tool & Die Co|12 Main St Springfield|45|0
    Globex Power Systems Limited|9 Elm Road Shelbyville|200|1
    Initech Software Group Inc|77 Oak Avenue Austin|40|2
    """,
    """
    name|country|cluster
    Ann Lee|United States|0
    Bo Chan|United States|1
    Cy Diaz|United States|2
    """,
    """
    name|age|cluster
    Ann Lee|30|0
    Bo Chan|30|1
    Ann Lee|30|0
    Ann Lee|30|0
    """,
    """
    a|b|cluster
    1|2|0
    1|2|0
    3|2|1
    4|5|2
    """,
]


@pytest.mark.parametrize("text", TABLES, ids=lambda text: text.split()[0])
def test_the_obvious_clusters_are_found(text):
    table = pd.read_csv(io.StringIO(text), sep="|", dtype=str, skipinitialspace=True)
    expected = table.pop("cluster").astype(int).tolist()
    assert lfkit.dedupe(table)["cluster"].tolist() == expected
