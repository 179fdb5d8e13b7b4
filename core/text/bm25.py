"""BM25 (Robertson and Zaragoza 2009, in Lucene's form) as sparse vectors. Qdrant supplies the IDF."""

import zlib
from collections import Counter

K1 = 1.5
B = 0.75

SparseVector = dict[int, float]


def document_vector(terms: list[str], average_length: float) -> SparseVector:
    damping = K1 * (1 - B + B * len(terms) / average_length)
    return {index: count / (count + damping) for index, count in _counts(terms).items()}


def query_vector(terms: list[str]) -> SparseVector:
    return {index: float(count) for index, count in _counts(terms).items()}


def _counts(terms: list[str]) -> Counter[int]:
    """Hashing needs no shared vocabulary, and keeps the words themselves out of the index."""
    return Counter(map(zlib.crc32, map(str.encode, terms)))
