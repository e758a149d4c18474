# shellcheck shell=bash
# DuckDB, the judge of the Parquet tables.

build() {
    python_environment duckdb==2.0.1
}
