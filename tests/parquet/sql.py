"""Runs SQL over exported tables in DuckDB, and prints the rows of all queries as JSON.

usage: CACHE/duckdb/bin/python sql.py FOLDER SQL...
"""

import json
import sys
from pathlib import Path

import duckdb


def main(folder: Path, queries: list[str]) -> None:
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    for table in folder.iterdir():
        files = str(table / "*" / "*.parquet")
        database.read_parquet(files, hive_partitioning=True).create_view(table.name)
    print(json.dumps([database.execute(sql).fetchall() for sql in queries]))


if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:])
