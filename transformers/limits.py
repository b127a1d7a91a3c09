"""The sizes past which input is refused. docs/limits.md lists them for users."""

DOCUMENT_BYTES = 10_000_000
DOCUMENT_VALUES = 1_000_000  # counted after YAML aliases are expanded
DOCUMENT_DEPTH = 100
TABLES = 200
STEPS = 500
FORMULA_CHARACTERS = 50_000
FORMULA_DEPTH = 100
COLUMNS = 2_000
LINE_BYTES = 2_000_000
JSON_DEPTH = 100
JSON_RECORD_BYTES = 16_000_000  # one record of a JSON document; in NDJSON the limit is a line's
UNPACKED_BYTES = 20 * 1024**3
WORKBOOK_BYTES = 2 * 1024**3  # unpacked; a sheet is read into memory whole
MADE_TEXT_CHARACTERS = 1_000_000  # what `repeat` and the padding functions may produce
