"""Appends the metadata without which DuckDB refuses to load an extension.

Usage: extension_footer.py FILE PLATFORM DUCKDB_VERSION EXTENSION_VERSION
"""

import sys
from pathlib import Path

# DuckDB frames the footer as a WebAssembly custom section on every platform.
SECTION_HEADER = b"\x00\x93\x04\x10duckdb_signature\x80\x04"
FOOTER_FORMAT = "4"
FIELD_BYTES = 32
SIGNATURE_BYTES = 256


def footer(platform: str, duckdb_version: str, extension_version: str) -> bytes:
    fields = ["", "", "", "CPP", extension_version, duckdb_version, platform, FOOTER_FORMAT]
    padded = b"".join(field.encode().ljust(FIELD_BYTES, b"\0") for field in fields)
    return SECTION_HEADER + padded + bytes(SIGNATURE_BYTES)


if __name__ == "__main__":
    with Path(sys.argv[1]).open("ab") as extension:
        extension.write(footer(*sys.argv[2:]))
