"""Datasets and models, in SQL and blobs."""

from ridged.store.records import Location


class Store:
    def __init__(self, location: Location) -> None:
        self.location = location
