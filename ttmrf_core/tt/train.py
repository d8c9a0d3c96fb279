"""The tensor-train format, and every operation in Table 1 of Novikov et al."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ttmrf_core import checks
from ttmrf_core.arrays import Floats, Ints

from .cores import MAX_NUMBERS, joined, kron_cores, leading_part, require_room, summed_cores
from .flat import Flat, slice_product
from .rounding import orthogonalise, truncate

_BATCH = 2**16  # numbers


class Rounding(NamedTuple):
    train: "TensorTrain"
    error: float  # ‖A − round(A)‖ / ‖A‖
    singular_values: list[Floats]  # at each bond before it was cut, over ‖A‖


@dataclass(frozen=True, eq=False)
class TensorTrain:
    """A(x_1, …, x_n) = exp(log_scale) · G_1[x_1] ⋯ G_n[x_n] (eq. 1), with G_i[x] = cores[i][:, x, :].

    The scale is kept apart because a probability tensor's entries overflow when it is cold. `+` and `*`
    work entry by entry, with a number or another train.
    """

    cores: tuple[Floats, ...]
    log_scale: float = 0.0
    __array_ufunc__ = None  # so that a numpy number on the left defers to these operators

    def __post_init__(self) -> None:
        shapes = [core.shape for core in self.cores]
        if set(map(len, shapes)) != {3} or not all(map(all, shapes)):
            raise ValueError("a train needs one or more cores, each with three axes and some entries")
        lefts, _, rights = zip(*shapes, strict=True)
        if (1, *rights) != (*lefts, 1):
            raise ValueError("neighbouring cores must agree on their bond, and the outer bonds must be 1")

    @classmethod
    def from_dense(cls, table: ArrayLike, tolerance: float = 1e-14) -> Self:
        """TT-SVD (Oseledets 2011): within `tolerance` of the table, relative to its norm."""
        rest = np.asarray(table, np.float64)
        if not rest.ndim or not rest.size or not np.isfinite(rest).all():
            raise ValueError("a table needs at least one axis and one entry, and finite entries")
        shape, peak = rest.shape, float(np.abs(rest).max()) or 1.0
        share, cores, rest = _share(tolerance, len(shape)), [], rest.reshape(1, -1) / peak
        for size in shape[:-1]:
            basis, rest = leading_part(rest.reshape(len(rest) * size, -1), share)
            cores.append(basis.reshape(-1, size, len(rest)))
        return cls((*cores, rest[..., None]), math.log(peak))

    @classmethod
    def constant(cls, shape: Sequence[int], value: float) -> "TensorTrain":
        return cls(tuple(np.ones((1, size, 1)) for size in shape)) * value

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(core.shape[1] for core in self.cores)

    @property
    def ranks(self) -> Ints:
        """The size of each of the n − 1 bonds."""
        return np.array([core.shape[2] for core in self.cores[:-1]], np.int64)

    @property
    def stored_numbers(self) -> int:
        return sum(core.size for core in self.cores)

    def entry(self, labels: Sequence[int]) -> float:
        if len(labels) != len(self.cores):
            raise ValueError(f"labels must hold {len(self.cores)} values, not {len(labels)}")
        chosen, flat = np.asarray(labels), self._packed()
        if chosen.dtype != np.int64 or chosen.ndim > 1 or (chosen.view(np.uint64) >= flat.sizes).any():
            pairs = zip(labels, self.shape, strict=True)
            chosen = np.array([checks.integer("a label", label, 0, size - 1) for label, size in pairs], np.int64)
        sign, log_size = slice_product(*flat, np.ascontiguousarray(chosen))
        return _number(sign, log_size + self.log_scale)

    def full(self) -> Floats:
        require_room(math.prod(self.shape), "the dense table")
        return np.asarray(_number(1.0, self.log_scale) * joined(self.cores).reshape(self.shape))

    def log_sum(self) -> tuple[float, float]:
        """The sign of the sum of all entries, and the logarithm of its size."""
        vector, log_size, ones = np.ones(1), self.log_scale, {size: np.ones(size) for size in set(self.shape)}
        for core, size in zip(self.cores, self.shape, strict=True):
            vector = ones[size].dot(vector.dot(core.reshape(len(core), -1)).reshape(size, -1))
            if not (norm := math.hypot(*vector.tolist())):
                return 0.0, -math.inf
            if not 1e-3 < norm < 1e3:
                vector, log_size = vector / norm, log_size + math.log(norm)
        return math.copysign(1.0, vector[0]), log_size + math.log(abs(vector[0]))

    def sum(self) -> float:
        return _number(*self.log_sum())

    def log_norm(self) -> float:
        """The logarithm of the Frobenius norm."""
        return self.orthogonalised().log_scale

    def norm(self) -> float:
        return _number(1.0, self.log_norm())

    def orthogonalised(self) -> "TensorTrain":
        """The same tensor with its norm in the scale, and orthonormal rows in every core."""
        flat = Flat.of(self.cores)
        log_norm = orthogonalise(*flat)
        return TensorTrain(flat.cores(), self.log_scale + log_norm)

    def rounding(self, tolerance: float, max_rank: int = MAX_NUMBERS) -> Rounding:
        """`round`, with what it dropped. Each of the n − 1 bonds may err by tolerance/√(n − 1)."""
        share, max_rank = _share(tolerance, len(self.cores)), checks.integer("max_rank", max_rank, 1)
        flat, ends = Flat.of(self.cores), np.zeros(len(self.cores), np.int64)
        log_norm = orthogonalise(*flat)
        values = np.empty(flat.bonds.sum())
        dropped = truncate(*flat, share, max_rank, values, ends)
        spectra = [values[first:end] for first, end in pairwise(ends.tolist())]
        return Rounding(TensorTrain(flat.cores(), self.log_scale + log_norm), dropped, spectra)

    def round(self, tolerance: float, max_rank: int = MAX_NUMBERS) -> "TensorTrain":
        """A train of lower ranks within `tolerance`, relative to the norm, unless `max_rank` prevents it."""
        return self.rounding(tolerance, max_rank).train

    def singular_values(self) -> list[Floats]:
        """Those of the unfolding at each bond, divided by the tensor's norm."""
        whole = self.rounding(0.0)
        return [values * (whole.train.log_scale > -math.inf) for values in whole.singular_values]

    def __add__(self, other: "TensorTrain | float") -> "TensorTrain":
        return add([self, other if isinstance(other, TensorTrain) else self.constant(self.shape, other)])

    def __mul__(self, other: "TensorTrain | float") -> "TensorTrain":
        if not isinstance(other, TensorTrain):
            factor = checks.number("a factor", other)
            log_size = math.log(abs(factor)) if factor else 0.0
            return TensorTrain((self.cores[0] * np.sign(factor), *self.cores[1:]), self.log_scale + log_size)
        _require_same_shape([self, other])
        return TensorTrain(_kron_all(self.cores, other.cores), self.log_scale + other.log_scale)

    def __sub__(self, other: "TensorTrain | float") -> "TensorTrain":
        return self + other * -1

    __radd__, __rmul__ = __add__, __mul__

    def _packed(self) -> Flat:
        """The cores move into it, so that there is no copy to go stale."""
        flat: Flat | None = vars(self).get("_flat")
        if flat is None or self.cores[0].base is not flat.numbers:
            flat = Flat.of(self.cores)
            vars(self).update(cores=tuple(flat.views()), _flat=flat)
        return flat


@dataclass(frozen=True, eq=False)
class TTMatrix:
    """M(x, y) as a train whose i-th index is the pair (x_i, y_i), with x_i the slower."""

    train: TensorTrain
    row_shape: tuple[int, ...]

    @classmethod
    def kron(cls, matrices: Sequence[Floats]) -> Self:
        """A Kronecker product, which has rank 1."""
        return cls(TensorTrain(tuple(matrix.reshape(1, -1, 1) for matrix in matrices)), tuple(map(len, matrices)))

    @property
    def column_shape(self) -> tuple[int, ...]:
        return tuple(size // rows for size, rows in zip(self.train.shape, self.row_shape, strict=True))

    def full(self) -> Floats:
        pairs = self.train.full().reshape(np.column_stack([self.row_shape, self.column_shape]).ravel())
        return pairs.transpose(*range(0, pairs.ndim, 2), *range(1, pairs.ndim, 2)).reshape(
            math.prod(self.row_shape), -1
        )

    def __add__(self, other: "TTMatrix") -> "TTMatrix":
        if other.row_shape != self.row_shape:
            raise ValueError(f"these matrices' rows differ in shape: {self.row_shape} and {other.row_shape}")
        return TTMatrix(self.train + other.train, self.row_shape)

    def __matmul__(self, vector: TensorTrain) -> TensorTrain:
        if vector.shape != self.column_shape:
            raise ValueError(f"this matrix takes a vector of shape {self.column_shape}, not {vector.shape}")
        parts = list(zip(self.train.cores, self.row_shape, vector.cores, strict=True))
        require_room(sum(m.size * v.size // v.shape[1] ** 2 for m, _, v in parts), "this product")
        cores = (
            np.einsum("axyb,cyd->acxbd", m.reshape(len(m), rows, -1, m.shape[2]), v).reshape(len(m) * len(v), rows, -1)
            for m, rows, v in parts
        )
        return TensorTrain(tuple(cores), self.train.log_scale + vector.log_scale)


def add(trains: Sequence[TensorTrain]) -> TensorTrain:
    """The sum, whose ranks are the sums of the ranks."""
    _require_same_shape(trains)
    terms: list[Sequence[Floats]] = list(zip(*(train.cores for train in trains), strict=True))
    log_scale = float(max(*(train.log_scale for train in trains), -1e300))
    terms[0] = [train.cores[0] * math.exp(train.log_scale - log_scale) for train in trains]
    return TensorTrain(summed_cores(terms), log_scale)


def _kron_all(first: Sequence[Floats], second: Sequence[Floats]) -> tuple[Floats, ...]:
    """Pairs of one shape are multiplied together, a few at a time."""
    alike, cores = defaultdict(list), list(first)
    for i, (a, b) in enumerate(zip(first, second, strict=True)):
        alike[a.shape, b.shape].append(i)
    sizes = {(a, b): math.prod(a) * b[0] * b[2] for a, b in alike}
    require_room(sum(sizes[shapes] * len(places) for shapes, places in alike.items()), "this product")
    for shapes, places in alike.items():
        count = _BATCH // sizes[shapes] + 1
        for start in range(0, len(places), count):
            batch = places[start : start + count]
            products = kron_cores(np.array([first[i] for i in batch]), np.array([second[i] for i in batch]))
            for i, product in zip(batch, products, strict=True):
                cores[i] = product
    return tuple(cores)


def _require_same_shape(trains: Sequence[TensorTrain]) -> None:
    if len(shapes := {train.shape for train in trains}) != 1:
        raise ValueError(f"these trains must have one shape, not {sorted(shapes)}")


def _share(tolerance: float, modes: int) -> float:
    return checks.number("tolerance", tolerance, 0, 1) / math.sqrt(max(modes - 1, 1))


def _number(sign: float, log_size: float) -> float:
    if log_size > 709:
        raise ValueError(f"the value is about exp({log_size:.0f}), beyond a float; use log_sum or log_norm")
    return sign * math.exp(log_size)
