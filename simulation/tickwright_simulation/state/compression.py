"""Zstandard. A browser's Python has it in the standard library, which Python before 3.14 doesn't."""

import sys
from typing import Any, BinaryIO

__all__ = ["ZstdError", "compressor", "reader"]

if sys.platform == "emscripten":
    from compression.zstd import ZstdCompressor, ZstdError, ZstdFile

    def compressor() -> Any:
        return ZstdCompressor(level=1)

    def reader(compressed: BinaryIO) -> Any:
        return ZstdFile(compressed)

else:
    from zstandard import ZstdCompressor, ZstdDecompressor, ZstdError

    def compressor() -> Any:
        """Has `compress` and `flush`."""
        return ZstdCompressor(level=1).compressobj()

    def reader(compressed: BinaryIO) -> Any:
        """Has `readinto`."""
        return ZstdDecompressor().stream_reader(compressed, closefd=False)
