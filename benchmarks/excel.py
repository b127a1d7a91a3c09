"""Reading a workbook into Parquet against the bare reader library, and writing one against the bare writer."""

from pathlib import Path

from . import orders
from .harness import compare, pipeline, python


def measure(folder: Path, scale: float) -> None:
    rows = int(300_000 * scale)
    source, written, book = orders.write(folder / "orders.csv", rows), folder / "written.xlsx", folder / "orders.xlsx"
    write = f"""if True:
        import duckdb, xlsxwriter
        result = duckdb.execute({f"FROM {orders.scan(source)}"!r})
        with xlsxwriter.Workbook({str(book)!r}, dict(constant_memory=True, default_date_format="yyyy-mm-dd")) as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, {list(orders.COLUMNS)})
            for number, row in enumerate(result.fetchall(), 1):
                sheet.write_row(number, 0, row)"""
    table = {"name": "orders", "source": {"type": "csv", "path": source.name}}
    table["target"] = {"type": "excel", "path": written.name}
    compare(f"write Excel, {rows:,} rows", pipeline(folder, [table]), python(write), rounds=1)

    read = f"""if True:
        from python_calamine import load_workbook
        load_workbook({str(book)!r}).get_sheet_by_index(0, load_merged_cells=False).to_python()"""
    table["source"] = {"type": "excel", "path": book.name}
    table["target"] = {"type": "parquet", "path": "orders.parquet"}
    compare(f"read Excel, {rows:,} rows", pipeline(folder, [table]), python(read))
