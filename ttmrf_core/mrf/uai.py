"""The reader of model and evidence files in the format of the UAI inference competitions."""

import re

import numpy as np

from ttmrf_core.arrays import Floats, Ints

from .model import MAX_TOTAL_LABELS, Model, find_grid
from .uai_text import MAX_EXPONENT, Numbers, Source, quoted

MAX_VARIABLES = 2_000_000
MAX_LABELS = 1_000_000  # of one variable
MAX_FACTORS = 10_000_000
MAX_SCOPE = 32
MAX_ENTRIES = 50_000_000  # of all tables together


def read_uai(source: Source, evidence: Source | None = None) -> Model:
    """Read a MARKOV or BAYES file, and condition it on an evidence file if one is given.

    Each is a path or the file's content as bytes. An energy is −log of a table entry, so a zero
    becomes +inf. Factors keep their order, except that those with an empty scope are summed into a
    last, constant factor on variable 0. A ValueError names the file, the line and the cause.
    """
    model = _read_model(Numbers(source, "model"))
    if evidence is None:
        return model
    return model.conditioned(_read_evidence(Numbers(evidence, "evidence"), model.label_counts))


def _read_model(numbers: Numbers) -> Model:
    _check_keyword(numbers)
    counts = _read_label_counts(numbers)
    orders, scopes, place = _read_scopes(numbers, len(counts))
    sizes = _table_sizes(numbers, counts, orders, scopes)
    tables = _read_tables(numbers, place, sizes)
    if (constant := orders == 0).any():
        in_constant = np.repeat(constant, sizes)
        tables = np.append(tables[~in_constant], np.full(counts[0], tables[in_constant].sum()))
        orders, sizes = np.append(orders[~constant], 1), np.append(sizes[~constant], counts[0])
        scopes = np.append(scopes, 0)
    scope_starts = np.append(0, np.cumsum(orders))
    return Model(
        label_counts=counts,
        scope_starts=scope_starts,
        scopes=scopes,
        table_starts=np.cumsum(sizes) - sizes,
        tables=tables,
        weights=np.ones(len(sizes)),
        grid_shape=find_grid(len(counts), scope_starts, scopes),
    )


def _check_keyword(numbers: Numbers) -> None:
    if numbers.keyword:
        return
    first = re.search(r"\S+", numbers.text)
    if first is None:
        raise ValueError(f"{numbers.name} is empty; a model begins with MARKOV or BAYES")
    line = numbers.text.count("\n", 0, first.start())
    advice = "put # before a comment, or convert the file to the UAI format"
    if first[0].isdigit():
        advice = "add that word or, if this is an evidence file, swap the two files"
    raise ValueError(
        f"{numbers.name}, line {line}: a model begins with MARKOV or BAYES, not {quoted(first[0])}; {advice}"
    )


def _read_label_counts(numbers: Numbers) -> Ints:
    variable_count = numbers.integer(0, 1, MAX_VARIABLES, "the number of variables")
    places = _places(numbers, 1, variable_count)
    counts = numbers.integers(places, 1, MAX_LABELS, lambda variable: f"the label count of variable {variable}")
    if counts.sum() > MAX_TOTAL_LABELS:
        raise numbers.error(
            1, f"the label counts add up to {counts.sum():,}, past the limit of {MAX_TOTAL_LABELS:,}; use fewer labels"
        )
    return counts


def _places(numbers: Numbers, start: int, count: int) -> Ints:
    """`count` places from `start`, cut off after the first that the file does not have."""
    return np.arange(start, start + count if numbers.has(start + count) else numbers.count + 1)


def _read_scopes(numbers: Numbers, variable_count: int) -> tuple[Ints, Ints, int]:
    """The length of each scope, all scopes end to end, and the place of the first table."""
    factor_count = numbers.integer(variable_count + 1, 0, MAX_FACTORS, "the number of factors")
    start = variable_count + 2
    heads = _scope_heads(numbers, start, factor_count)
    orders = numbers.integers(heads, 0, MAX_SCOPE, lambda factor: f"the number of variables of factor {factor}")
    owners = np.repeat(np.arange(factor_count), orders)
    places = start + 1 + owners + np.arange(len(owners))
    scopes = numbers.integers(places, 0, variable_count - 1, lambda at: f"a variable of factor {owners[at]}")
    keys = np.sort(owners * variable_count + scopes)
    if len(repeats := keys[1:][keys[1:] == keys[:-1]]):
        factor, variable = divmod(int(repeats[0]), variable_count)
        raise numbers.error(
            int(heads[factor]),
            f"factor {factor} lists variable {variable} twice; list it once, or correct the number of factors",
        )
    return orders, scopes, start + factor_count + len(scopes)


def _scope_heads(numbers: Numbers, place: int, factor_count: int) -> Ints:
    """The place of each scope's length, up to and including the first that is missing or no length."""
    heads = []
    values = numbers.values.data
    for _ in range(factor_count):
        heads.append(place)
        if place >= numbers.count and not numbers.has(place + 1):
            break
        if not 0 <= (order := values[place]) <= MAX_SCOPE:
            break
        place += int(order) + 1
    return np.array(heads, np.int64)


def _table_sizes(numbers: Numbers, counts: Ints, orders: Ints, scopes: Ints) -> Ints:
    sizes = np.ones(len(orders))  # floats, which hold MAX_LABELS ** MAX_SCOPE
    np.multiply.at(sizes, np.repeat(np.arange(len(orders)), orders), counts[scopes].astype(np.float64))
    if sizes.sum() > MAX_ENTRIES:
        raise ValueError(
            f"{numbers.name}: the tables need {sizes.sum():,.10g} entries, past the limit of {MAX_ENTRIES:,}; "
            f"use fewer or smaller factors (the largest is factor {sizes.argmax()})"
        )
    return sizes.astype(np.int64)


def _read_tables(numbers: Numbers, start: int, sizes: Ints) -> Floats:
    """All tables end to end, as energies. In the file each follows its number of entries."""
    heads = start + np.cumsum(sizes + 1) - sizes - 1
    end = start + len(sizes) + int(sizes.sum())
    has_more = numbers.has(end + 1)
    _check_table_heads(numbers, heads[heads < numbers.count], sizes)
    if numbers.count < end:
        factor = np.searchsorted(heads, numbers.count, "right") - 1
        raise numbers.ends_before(f"the last of the {sizes[factor]:,} entries of factor {factor}")
    if has_more:
        raise numbers.error(
            end, f"{numbers.word(end)} follows the last table; remove what is left, or correct the number of factors"
        )
    energies = numbers.energies[start:end]
    if (invalid := np.isnan(energies)).any():
        place = start + int(invalid.argmax())
        raise numbers.error(
            place,
            f"factor {np.searchsorted(heads, place) - 1} has the entry {numbers.word(place)}; entries must be finite "
            f"and not negative, with exponents up to ±{MAX_EXPONENT:.0e} (for an energy E, write exp(-E))",
        )
    return np.delete(energies, heads - start)


def _check_table_heads(numbers: Numbers, heads: Ints, sizes: Ints) -> None:
    if not len(wrong := np.flatnonzero(numbers.values[heads] != sizes[: len(heads)])):
        return
    factor, place = wrong[0], int(heads[wrong[0]])
    before = f"the number of entries given for factor {factor - 1}" if factor else "the number of factors"
    raise numbers.error(
        place,
        f"the table of factor {factor} must begin with its size {sizes[factor]}, the product of its label counts, "
        f"not {numbers.word(place)}; check this size, the factor's scope and {before}",
    )


def _read_evidence(numbers: Numbers, counts: Ints) -> dict[int, int]:
    if numbers.keyword:
        raise ValueError(
            f"{numbers.name} begins with {numbers.keyword}, so it is a model; give an evidence file in its place"
        )
    if numbers.has(2 * MAX_VARIABLES + 3):
        raise ValueError(f"{numbers.name} holds more than {MAX_VARIABLES:,} observations; give one sample only")
    if not numbers.count:
        return {}
    places = np.arange(_first_pair(numbers), numbers.count, 2)
    variables = numbers.integers(places, 0, len(counts) - 1, lambda _: "an observed variable")
    labels = numbers.integers(places + 1, 0, counts[variables] - 1, lambda at: f"the label of variable {variables[at]}")
    observed: dict[int, int] = {}
    for place, variable, label in zip(places.tolist(), variables.tolist(), labels.tolist(), strict=True):
        if observed.setdefault(variable, label) != label:
            raise numbers.error(
                place, f"variable {variable} is observed as both {observed[variable]} and {label}; keep one of them"
            )
    return observed


def _first_pair(numbers: Numbers) -> int:
    """Where the pairs begin: at 1 after a count of observations, at 2 if a count of samples precedes that."""
    first = numbers.integer(0, 0, MAX_VARIABLES, "the number of observed variables or of samples")
    fits_pairs, fits_samples = numbers.count == 1 + 2 * first, _fits_samples(numbers, first)
    if fits_pairs and (not fits_samples or _lines_hold_pairs(numbers)):
        return 1
    if not fits_samples:
        raise _count_error(numbers, first)
    if set(_line_lengths(numbers)) == {2}:
        raise numbers.error(0, "the count or a label is missing; write the count, then each variable and its label")
    if first == 1:
        return 2
    if fits_pairs and not _lines_hold_samples(numbers, first):
        raise numbers.error(
            0, f"this reads as {first} observations and as {first} samples; for observations, write it on one line"
        )
    raise numbers.error(0, f"there are {first} samples, and a model takes one; keep one and change this count to 1")


def _fits_samples(numbers: Numbers, sample_count: int) -> bool:
    """Whether the numbers after the first are `sample_count` times a count and that many pairs."""
    place = 1
    for _ in range(sample_count):
        if place >= numbers.count or not (0 <= (pairs := numbers.values[place]) < numbers.count and pairs % 1 == 0):
            return False
        place += 1 + 2 * int(pairs)
    return place == numbers.count


def _line_lengths(numbers: Numbers) -> list[int]:
    return [length for line in numbers.text.split("\n") if (length := len(line.split()))]


def _lines_hold_pairs(numbers: Numbers) -> bool:
    """Whether no line break falls inside a pair. A line that holds a sample has an odd length."""
    return not any(length % 2 for length in _line_lengths(numbers)[1:])


def _lines_hold_samples(numbers: Numbers, sample_count: int) -> bool:
    """Whether the count has a line to itself, and so has each sample."""
    lengths = np.array(_line_lengths(numbers))
    starts = np.cumsum(lengths)[:-1]
    return len(starts) == sample_count and starts[0] == 1 and np.array_equal(lengths[1:] // 2, numbers.values[starts])


def _count_error(numbers: Numbers, first: int) -> ValueError:
    return numbers.error(
        0,
        f"the count {first} calls for {2 * first} more numbers, but {numbers.count - 1} follow, and it does not fit "
        "as a count of samples either; write the count, then each variable and its label",
    )
