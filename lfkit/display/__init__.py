"""The pieces of HTML that notebooks and the report share."""
