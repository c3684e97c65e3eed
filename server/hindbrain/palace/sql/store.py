from contextlib import AbstractContextManager

from hindbrain.palace.sql.database import Database
from hindbrain.palace.sql.drawers import DrawerTable
from hindbrain.palace.sql.facts import FactTable
from hindbrain.palace.sql.index import IndexTables
from hindbrain.palace.sql.ledger import LedgerTables
from hindbrain.palace.sql.overview import OverviewQueries
from hindbrain.palace.sql.tunnels import TunnelTable
from hindbrain.palace.sql.vectors import VectorTables
from hindbrain.palace.sql.wings import WingTables


class SqlStore:
    """The Store protocol on any Database."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.location = database.location
        self.ledger = LedgerTables(database)
        self.wings = WingTables(database)
        self.vectors = VectorTables(database)
        self.index = IndexTables(database, self.ledger, self.vectors)
        self.drawers = DrawerTable(database, self.wings, self.index)
        self.overview = OverviewQueries(database)
        self.facts = FactTable(database, self.wings)
        self.tunnels = TunnelTable(database)
        try:
            self.index.follow_analyser()
        except BaseException:
            database.close()
            raise

    def writing(self, durable: bool = True) -> AbstractContextManager[None]:
        return self._database.writing(durable)

    def scrub(self) -> bool:
        return self._database.scrub()

    def check(self) -> None:
        self._database.check()

    def close(self) -> None:
        self._database.close()
